package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/migrate/convert"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

func (a *app) convertCommand() *cobra.Command {
	in := ops.ConvertInput{Whole: true}
	command := &cobra.Command{
		Use: "convert PATH --out DIR", Args: cobra.ExactArgs(1),
		Short: "Convert DAGs to a Prefect project that behaves as they did",
		Long: `Convert a DAG file, or a folder of them, to a Prefect project that needs no Airflow server. A task that has no
translation is bridged: it runs its original code on Airflow's providers. What neither can keep is listed as a
manual step, and fails when a run reaches it. Sources, and files that you edited, are left alone.

One folder can take several conversions. One that would take a file, module name or deployment from other
flows is refused, even with --overwrite: convert both together, or into separate folders. A renamed DAG loses
its old deployment. A deleted DAG file keeps its flow, with a warning.`,
		Example: "  dagwright convert dags --out flows --airflow 2\n  dagwright convert dags/orders.py --out flows --dry-run",
		RunE: func(command *cobra.Command, args []string) error {
			if in.Path = args[0]; in.Directory == "" {
				return ops.Errorf(ops.InvalidInput, "Name a folder for the Prefect project, as in --out flows. To write nothing, use 'dagwright assess'")
			}
			return show(a, command, ops.Convert(), in, a.printConverted)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&in.Directory, "out", "o", "", "the project's `FOLDER`; created if need be")
	flags.BoolVar(&in.DryRun, "dry-run", false, "show what would be written, and write nothing")
	flags.BoolVar(&in.Strict, "strict", false, "exit 1 if there are manual steps, or a file that was left alone is out of date")
	overwriteFlag(command, &in.Destination)
	readingFlags(command, &in.Reading)
	return command
}

func (a *app) printConverted(out ops.Converted) {
	ready := 0
	for _, flow := range out.Flows {
		status := a.paint.yellow(flow.Status())
		if len(flow.Manual) == 0 {
			status = a.paint.green(flow.Status())
			ready++
		}
		a.printf("%s -> %s  %s\n", a.paint.bold(plain(flow.DAGID)), plain(flow.Entrypoint), status)
		a.printManualSteps(flow.Manual)
		a.printBridged(flow.Bridged)
	}
	var unread []string
	for _, u := range out.Unread {
		unread = append(unread, fmt.Sprintf("%s:%d: %s", u.File, u.Line, u.Reason))
	}
	a.bullets("DAGs may be missing from these files", unread)
	if len(out.Flows) == 1 {
		var setup []string
		for _, step := range out.Flows[0].Setup {
			setup = append(setup, step.Description)
		}
		a.bullets("To set up (MIGRATION.md has the commands)", setup)
	}
	verb := "are in"
	if out.DryRun {
		verb = "would be written to"
		a.bullets("Files", out.Files)
	}
	a.printf("\nNo manual step in %d of %s. %s %s %s\n", ready, prose.Count(len(out.Flows), "flow"), prose.Count(len(out.Files), "file"), verb, plain(out.Directory))
	a.printWritten(out.Written, out.NextSteps)
}

// printManualSteps gives each place one line, however many tasks it holds up.
func (a *app) printManualSteps(steps []convert.ManualStep) {
	printByCause(a, steps, func(step convert.ManualStep) (string, string) {
		return fmt.Sprintf("%s:%d: %s", step.File, step.Line, step.Reason), step.TaskID
	})
}

func (a *app) printBridged(bridged []convert.BridgedTask) {
	printByCause(a, bridged, func(b convert.BridgedTask) (string, string) {
		if b.CallbacksOnly {
			return "callbacks are bridged: " + b.Reason, b.TaskID
		}
		return "bridged: " + b.Reason, b.TaskID
	})
}

func printByCause[T any](a *app, items []T, describe func(T) (cause, taskID string)) {
	var lines []string
	tasks := map[string][]string{}
	for _, item := range items {
		line, taskID := describe(item)
		if tasks[line] == nil {
			lines = append(lines, line)
		}
		tasks[line] = append(tasks[line], cmp.Or(taskID, "the whole DAG"))
	}
	for _, line := range lines {
		who := strings.Join(tasks[line], ", ")
		if len(tasks[line]) > 3 {
			who = prose.Count(len(tasks[line]), "task")
		}
		a.printf("  %s (%s)\n", plain(line), plain(who))
	}
}
