package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"dagwright/internal/operate/logview"
	"dagwright/internal/ops"
)

func (a *app) logsCommand() *cobra.Command {
	var in ops.LogsInput
	var follow bool
	example := `  dagwright logs 'https://airflow.example.com/dags/orders/runs/manual__2026-01-05/tasks/load' --tail 50
  dagwright logs orders manual__2026-01-05 load --level error --context 5
  dagwright logs orders manual__2026-01-05 load --follow`
	command := a.taskCommand("logs", "Print a task's log, with secrets masked", example, &in.TaskTarget, func(command *cobra.Command) error {
		if follow {
			return a.followLog(command, in)
		}
		return show(a, command, ops.Logs(), in, func(out ops.LogText) {
			if out.Log != "" {
				a.printf("%s\n", plain(out.Log))
			}
			if out.Truncated || out.AutoTailed {
				a.warnf("This is the end of the log: %d of %d lines. See more with --max-bytes, or all of it with --follow.\n", out.ReturnedLines, out.OriginalLines)
			}
		})
	})
	command.Long = `Print a task's log, with secrets masked. --tail, --level, --context and --max-bytes apply in that order.

--level keeps whole records, with their tracebacks, that hold an exception or the name of that level or a
worse one. Without --map-index, a mapped task's only index, or only failed one, is read.`
	intFlag(command, &in.Try, "try", "the try to read (default: the link's, or the latest)")
	intFlag(command, &in.TailLines, "tail", "consider only the last lines")
	choiceFlag(command, &in.Level, "level", "", "only lines of this `LEVEL`, or a worse one", "error", "warning", "info")
	intFlag(command, &in.ContextLines, "context", "lines to keep around each match")
	intFlag(command, &in.MaxBytes, "max-bytes", "the most to print; the end is kept (default 100000)")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "print the whole log, and go on until the try ends")
	for _, filter := range []string{"tail", "level", "context", "max-bytes"} {
		command.MarkFlagsMutuallyExclusive("follow", filter)
	}
	return command
}

func (a *app) followLog(command *cobra.Command, in ops.LogsInput) error {
	if a.json {
		return errors.New("--follow prints the log as text: leave out --json")
	}
	follow := ops.FollowInput{TaskTarget: in.TaskTarget, Try: in.Try, Print: func(text string) { a.printf("%s\n", plain(text)) }}
	return show(a, command, ops.FollowLog(), follow, func(out logview.Followed) { a.warnf("The task's state is %s.\n", cmp.Or(plain(out.State), "none")) })
}
