package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"dagwright/internal/dag"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

func (a *app) graphCommands() []*cobra.Command {
	return []*cobra.Command{a.graphCommand(), a.diffCommand(), a.renderCommand()}
}

func (a *app) graphCommand() *cobra.Command {
	in := ops.GraphInput{Whole: true}
	var strict, all bool
	command := &cobra.Command{
		Use:   "graph [PATH]",
		Short: "Show the tasks and edges that DAG files build, without running them",
		Long: `Read a DAG file, or a folder of them, as Airflow would, but without running any of it. What cannot be known
without running it is listed, and its DAG is marked incomplete.

In an SVG, a blue box is a group, a stacked card a mapped task, and an amber tag a trigger rule. Stripes are
green for Python, purple for a sensor and amber for a branch. A grey panel holds tasks with the same edges,
and a dot joins every task before it to every task after it.`,
		Example: `  dagwright graph dags/
  dagwright graph dags/ --dag orders --format svg > orders.svg
  dagwright graph dags/ --links --format mermaid
  dagwright graph dags/ --var region=eu --env STAGE=prod`,
		Args: cobra.MaximumNArgs(1),
	}
	format := a.formatFlag(command, "text", "json", "mermaid", "dot", "svg")
	command.Flags().StringVar(&in.DAGID, "dag", "", "show only the DAG with this `ID`")
	command.Flags().BoolVar(&in.Links, "links", false, "show the links between DAGs: triggers, external sensors and assets")
	command.Flags().BoolVar(&all, "all", false, "print the tasks of every DAG, however many")
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 if anything is unknown or a file is broken")
	readingFlags(command, &in.Reading)
	command.RunE = func(command *cobra.Command, args []string) error {
		in.Format = format.forTool()
		if len(args) > 0 {
			in.Path = args[0]
		}
		answer, err := call(a, command, ops.Graph(), in)
		if err != nil {
			return err
		}
		switch result := answer.Value; {
		case a.json:
			a.printJSON(answer.JSON)
		case format.name == "text":
			a.printGraphs(result, in.Links, all || in.DAGID != "")
		default:
			a.printDiagram(result)
		}
		if strict && !answer.Value.Complete {
			return errFound
		}
		return nil
	}
	return command
}

func (a *app) printDiagram(result ops.GraphResult) {
	a.printf("%s", result.Diagram)
	for _, u := range dag.ByCause(result.Unknowns) {
		a.warnf("%s\n", describeUnknown(palette{}, u))
	}
	for _, note := range result.Notes {
		a.warnf("%s\n", note)
	}
}

func (a *app) printGraphs(result ops.GraphResult, links, all bool) {
	const mostTasksInTrees = 150
	tasks := 0
	for _, d := range result.DAGs {
		tasks += d.TaskCount
	}
	advice := ""
	switch {
	case links:
		a.printLinks(result.Links)
	case all || len(result.DAGs) <= 1 || tasks <= mostTasksInTrees:
		for _, d := range result.DAGs {
			a.printTree(d.DAG)
		}
	default:
		a.printDAGList(result.DAGs)
		advice = " Add --dag ID for the tasks of one, or --all."
	}
	for _, u := range dag.ByCause(result.Unknowns) {
		a.printf("%s\n", describeUnknown(a.paint, u))
	}
	for _, assumed := range result.Assumptions {
		a.printf("%s\n", a.paint.dim(cell(assumed.String()+": no DAG here, as it is assumed: "+assumed.Reason)))
	}
	if len(result.Unknowns)+len(result.Assumptions) > 0 {
		a.printf("\n")
	}
	if result.Files == 0 {
		advice = " Airflow reads only Python files that mention both \"airflow\" and \"dag\", and that no .airflowignore excludes."
	}
	a.printf("%s%s\n", result.Summary, a.paint.dim(advice))
}

func (a *app) printDAGList(dags []ops.GraphDAG) {
	var rows [][]string
	for _, d := range dags {
		state := ""
		switch {
		case !d.Complete:
			state = a.paint.yellow("incomplete")
		case len(d.Assumptions) > 0:
			state = a.paint.dim(prose.Count(len(d.Assumptions), "assumption"))
		}
		schedule := ansi.Truncate(cell(d.Schedule.Describe()), 32, "…")
		rows = append(rows, []string{cell(d.ID), strconv.Itoa(d.TaskCount), schedule, a.paint.dim(cell(d.File)), state})
	}
	a.table([]string{"DAG", "TASKS", "SCHEDULE", "FILE"}, rows)
	a.printf("\n")
}

func (a *app) printLinks(links []dag.Link) {
	if len(links) == 0 {
		return
	}
	var rows [][]string
	for _, link := range links {
		absent, how := "(not known)", string(link.Kind)
		if link.Kind == dag.LinkAsset {
			absent, how = "(none here)", "asset "+cell(link.Asset)
		}
		if link.Assumed {
			how += " (assumed)"
		}
		end := func(id, task string) string {
			if task != "" {
				task = a.paint.dim(" / " + cell(task))
			}
			return cmp.Or(cell(id), a.paint.dim(absent)) + task
		}
		rows = append(rows, []string{end(link.From, link.FromTask), end(link.To, link.ToTask), how})
	}
	a.table([]string{"FIRST", "THEN", "BY"}, rows)
	a.printf("\n")
}

func describeUnknown(paint palette, u dag.Unknown) string {
	label := paint.yellow("unknown:")
	if u.Broken {
		label = paint.red("broken:")
	}
	text := fmt.Sprintf("%s:%d: %s %s", cell(u.File), u.Line, label, cell(u.Reason))
	if u.Origin != nil {
		text += paint.dim(" (at " + cell(u.Origin.String()) + ")")
	}
	return text
}
