package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dagwright/internal/change/render"
	"dagwright/internal/dag"
	"dagwright/internal/ops"
)

func (a *app) renderCommand() *cobra.Command {
	var in ops.RenderInput
	command := &cobra.Command{
		Use:   "render DAG_ID [TASK_ID]",
		Short: "Show a DAG's next runs, and the commands and SQL of one run",
		Long: `Render the template fields of a DAG's tasks for one run, from its files. Nothing is run. A tag that only the
run can fill in is left as it is, and listed. Exits 1 if Airflow would fail to render a field.

A day selects the first scheduled run with that ds. A date with no scheduled run, or --conf, gives a manual
run. With render_template_as_native_obj, a field shows the text from which Airflow would make the value.`,
		Example: `  dagwright render orders --path dags/ --date 2026-01-05
  dagwright render orders load --path dags/ --var bucket=raw --conf '{"full": true}'`,
		Args: cobra.RangeArgs(1, 2),
	}
	command.Flags().StringVar(&in.Path, "path", "", "the DAG's `FILE`, or a folder that holds it (default: this folder)")
	command.Flags().StringVar(&in.Date, "date", "", "the run's logical `DATE`, or its day (default: the next run)")
	command.Flags().StringVar(&in.Conf, "conf", "", "the conf of a manual run, as a `JSON` object")
	readingFlags(command, &in.Reading)
	command.RunE = func(command *cobra.Command, args []string) error {
		in.DAGID, in.TaskID = args[0], strings.Join(args[1:], "")
		answer, err := call(a, command, ops.Render(), in)
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(answer.JSON)
		} else {
			a.printRendered(answer.Value)
		}
		if answer.Value.Fails() {
			return errFound
		}
		return nil
	}
	return command
}

func (a *app) printRendered(r *render.Result) {
	a.printf("%s  %s\n", a.paint.bold(cell(r.DAGID)), cell(r.Schedule))
	if len(r.NextRuns) > 0 {
		var rows [][]string
		for _, run := range r.NextRuns {
			rows = append(rows, []string{run.StartsAt.Format(time.RFC3339), run.LogicalDate.Format(time.RFC3339), interval(run)})
		}
		a.printf("\n")
		a.table([]string{"NEXT RUNS START", "LOGICAL DATE", "DATA INTERVAL"}, rows)
	}
	a.printf("\nThe %s run of %s, data interval %s:\n", r.Run.Type, r.Run.LogicalDate.Format(time.RFC3339), interval(r.Run.RunDates))
	for _, t := range r.Tasks {
		a.printf("\n%s  %s\n", a.paint.bold(cell(t.ID)), a.paint.dim(cell(t.Operator)))
		for _, f := range t.Fields {
			a.printField(f)
		}
	}
	if len(r.Assumptions)+len(r.Notes) > 0 {
		a.printf("\n")
	}
	for _, assumed := range r.Assumptions {
		a.printf("%s %s\n", a.paint.yellow("Assumed:"), cell(assumed))
	}
	for _, note := range r.Notes {
		a.printf("%s\n", cell(note))
	}
}

func interval(run dag.RunDates) string {
	switch {
	case run.IntervalEnd.IsZero():
		return "not known"
	case run.IntervalStart.Equal(run.IntervalEnd):
		return "empty"
	}
	return run.IntervalStart.Format(time.RFC3339) + " to " + run.IntervalEnd.Format(time.RFC3339)
}

func (a *app) printField(f render.Field) {
	name, text := cell(f.Name), " "+plain(f.Text)
	if f.File != "" {
		name += " (" + cell(f.File) + ")"
	}
	if f.Error != "" {
		text = " " + a.paint.red("fails with "+cell(f.Error))
	} else if strings.Contains(text, "\n") {
		text = strings.ReplaceAll("\n"+strings.Trim(text[1:], "\n"), "\n", "\n    ")
	}
	a.printf("  %s:%s\n", name, text)
	for _, gap := range f.NotKnown {
		a.printf("    %s\n", a.paint.yellow("? "+cmp.Or(cell(gap.Tag), "this")+" depends on "+cell(gap.Reason)))
	}
}
