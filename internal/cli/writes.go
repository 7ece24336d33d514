package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"dagwright/internal/operate/airflow"
	"dagwright/internal/ops"
)

func (a *app) triggerCommand() *cobra.Command {
	var in ops.TriggerInput
	var c consent
	var wait waiting
	example := "  dagwright trigger orders --conf '{\"region\": \"eu\"}'\n  dagwright trigger orders --logical-date 2026-01-05 --wait --yes"
	command := a.dagCommand("trigger", "Start a new run of a DAG", example, &in.DAGTarget, nil, func(command *cobra.Command) error {
		if limit := wait.limit(command); limit > 0 {
			in.WaitSeconds = new(ops.Int(limit.Seconds()))
		}
		if err := a.ask(command, c, in.Target, "Trigger "+cmp.Or(in.DAGID, in.UIURL)); err != nil {
			return err
		}
		return show(a, command, ops.Trigger(), in, func(out ops.Triggered) {
			a.printf("%s  %s\n%s\n", cell(out.RunID), a.paint.state(out.State), out.UIURL)
			a.notes(out.Notes)
		})
	})
	c.yesFlag(command)
	flags := command.Flags()
	flags.StringVar(&in.RunID, "run-id", "", "the new run's `ID`")
	flags.StringVar(&in.LogicalDate, "logical-date", "", "the run's logical `DATE`; without it an Airflow 3 run has no ds")
	flags.StringVar(&in.Note, "note", "", "the `TEXT` of a note on the run")
	confFlag(command, &in.Conf)
	wait.flags(command, "wait for the run to end, and exit 1 unless it succeeds")
	return command
}

// waiting is the flags of a write that can wait for what it starts.
type waiting struct {
	on      bool
	timeout time.Duration
}

func (w *waiting) flags(command *cobra.Command, usage string) {
	command.Flags().BoolVar(&w.on, "wait", false, usage)
	command.Flags().DurationVar(&w.timeout, "wait-timeout", time.Hour, "how long to wait")
}

// limit is 0 for no wait.
func (w *waiting) limit(command *cobra.Command) time.Duration {
	if w.on || command.Flags().Changed("wait-timeout") {
		return max(time.Second, w.timeout)
	}
	return 0
}

func confFlag(command *cobra.Command, conf *ops.JSONObject) {
	command.Flags().Func("conf", "the run's configuration, as a `JSON` object", func(text string) error {
		if json.Unmarshal([]byte(text), conf) != nil {
			return errors.New(`it must be a JSON object, such as '{"region": "eu"}'`)
		}
		return nil
	})
}

func (a *app) pauseCommand(name, short string, op ops.Op[ops.PauseInput, ops.PauseState]) *cobra.Command {
	var in ops.PauseInput
	var c consent
	command := a.dagCommand(name, short, "  dagwright "+name+" orders", &in.DAGTarget, nil, func(command *cobra.Command) error {
		if in.DryRun = c.dryRun; !in.DryRun {
			if err := a.ask(command, c, in.Target, short[:len(name)]+" "+cmp.Or(in.DAGID, in.UIURL)); err != nil {
				return err
			}
		}
		return show(a, command, op, in, func(out ops.PauseState) {
			state := "active"
			if out.Paused {
				state = "paused"
			}
			a.printf("%s is %s\n", cell(out.DAGID), a.paint.state(state))
			a.notes(out.Notes)
		})
	})
	if name == "unpause" {
		c.previewFlags(command)
	} else {
		c.yesFlag(command)
	}
	return command
}

func (a *app) clearCommand() *cobra.Command {
	var in ops.ClearTasksInput
	var c consent
	var task string
	var anyState, wholeRun, sameVersion bool
	var wait waiting
	example := `  dagwright clear orders manual__2026-01-05                    # every failed or blocked task of the run
  dagwright clear orders manual__2026-01-05 load --downstream  # one task, and those that it blocked
  dagwright clear orders manual__2026-01-05 --whole-run
  dagwright clear orders --task load --from 2026-01-01 --to 2026-01-05 --dry-run`
	command := a.dagCommand("clear", "Run failed tasks again", example, &in.DAGTarget, []*string{&in.RunID, &task}, func(command *cobra.Command) error {
		if task != "" {
			in.TaskIDs = append(in.TaskIDs, task)
		}
		if in.Wait = wait.limit(command); command.Flags().Changed("same-version") {
			in.Latest = new(!sameVersion)
		}
		if wholeRun && task != "" {
			return errors.New("--whole-run clears every task: leave out the task id")
		}
		if wholeRun {
			return clearing(a, ops.ClearRun(), in.Target, func(dryRun bool) ops.ClearRunInput {
				return ops.ClearRunInput{RunTarget: in.RunTarget, Rerun: in.Rerun, Preview: ops.Preview{DryRun: &dryRun}}
			}).run(a, command, c)
		}
		return clearing(a, ops.ClearTasks(), in.Target, func(dryRun bool) ops.ClearTasksInput {
			in.DryRun, in.OnlyFailed = &dryRun, new(!anyState)
			return in
		}).run(a, command, c)
	})
	c.previewFlags(command)
	command.Long = `Run failed tasks again, with the setups and teardowns that they need. It lists them and asks first; with no
terminal, pass --yes or --dry-run.

Dates select runs by logical date, or by when they were due if they have none. --map-index is refused where
Airflow would clear other indexes too, as Airflow 2 does. --same-version needs Airflow 3.1; a DAG's own
rerun_with_latest_version=False has the same effect.`
	flags := command.Flags()
	flags.StringSliceVar(&in.TaskIDs, "task", nil, "the `IDS` of the tasks to clear (default: the link's, or all)")
	intFlag(command, &in.MapIndex, "map-index", "one index of a mapped task")
	flags.BoolVar(&anyState, "any-state", false, "clear tasks that have not failed too (only_failed: false)")
	flags.BoolVar(&in.Downstream, "downstream", false, "also the tasks below those named")
	flags.BoolVar(&in.Upstream, "upstream", false, "also the tasks above those named")
	flags.BoolVar(&in.Past, "past", false, "also in all earlier runs")
	flags.BoolVar(&in.Future, "future", false, "also in all later runs")
	flags.StringVar(&in.StartDate, "from", "", "the first logical `DATE`, in place of a run")
	flags.StringVar(&in.EndDate, "to", "", "the last logical `DATE`; a bare date is midnight UTC")
	flags.BoolVar(&in.AllRuns, "all-runs", false, "allow a clear with no run and no dates (all_runs)")
	flags.BoolVar(&wholeRun, "whole-run", false, "every task of the run, whatever its state")
	flags.BoolVar(&sameVersion, "same-version", false, "keep the run's bundle version, such as its git commit (run_on_latest_version: false)")
	wait.flags(command, "wait for the runs to end, and exit 1 unless they succeed")
	for _, narrower := range []string{"task", "map-index", "past", "future", "from", "to", "all-runs"} {
		command.MarkFlagsMutuallyExclusive("whole-run", narrower)
	}
	return command
}

func clearing[In any](a *app, op ops.Op[In, ops.Cleared], target ops.Target, input func(bool) In) previewed[In, ops.Cleared] {
	return previewed[In, ops.Cleared]{
		op: op, target: target, input: input, done: "Cleared.",
		text: func(a *app, out ops.Cleared) {
			a.touched(out.Cleared.Tasks)
			a.notes(out.Notes)
		},
		question: func(out ops.Cleared) string {
			if out.Cleared.Total == 0 {
				return ""
			}
			return fmt.Sprintf("Clear these task instances of %s (%d)", out.DAGID, out.Cleared.Total)
		},
	}
}

func (a *app) touched(tasks []airflow.Touched) {
	var rows [][]string
	for _, t := range tasks {
		name := taskName(t.TaskID, *cmp.Or(t.MapIndex, new(airflow.Unmapped)))
		if t.Role != "" {
			name += " (" + t.Role + ")"
		}
		rows = append(rows, []string{cell(t.RunID), name, a.paint.state(cmp.Or(t.State, "-"))})
	}
	if len(rows) > 0 {
		a.table([]string{"RUN", "TASK", "STATE"}, rows)
	}
}

func (a *app) markCommand() *cobra.Command {
	var in ops.MarkInput
	var c consent
	example := `  dagwright mark orders manual__2026-01-05 load --state success --note 'loaded by hand'
  dagwright mark orders manual__2026-01-05 --state failed`
	command := a.taskCommand("mark", "Set the state or note of a task instance or run", example, &in.TaskTarget, func(command *cobra.Command) error {
		return previewed[ops.MarkInput, ops.Marked]{
			op: ops.Mark(), target: in.Target, done: "Marked.",
			input: func(dryRun bool) ops.MarkInput {
				in.DryRun = &dryRun
				return in
			},
			text: func(a *app, out ops.Marked) {
				a.touched(out.TaskInstances)
				if len(out.Resumed) > 0 {
					a.printf("\nCleared with it, to run again:\n")
					a.touched(out.Resumed)
				}
				a.notes(out.Notes)
			},
			question: func(out ops.Marked) string {
				return fmt.Sprintf("Mark %s of %s %s", cmp.Or(out.TaskID, "run "+out.RunID), out.DAGID, cmp.Or(out.State, "with the note"))
			},
		}.run(a, command, c)
	})
	c.previewFlags(command)
	choiceFlag(command, &in.State, "state", "", "the new `STATE`", "success", "failed", "skipped")
	command.Flags().StringVar(&in.Note, "note", "", "the `TEXT` of a note that says why")
	return command
}

func (a *app) backfillCommand() *cobra.Command {
	var in ops.BackfillInput
	var c consent
	example := "  dagwright backfill orders --from 2026-01-01 --to 2026-01-05 --reprocess failed"
	command := a.dagCommand("backfill", "Run a DAG for a range of dates (Airflow 3)", example, &in.DAGTarget, nil, func(command *cobra.Command) error {
		return previewed[ops.BackfillInput, ops.Backfilled]{
			op: ops.Backfill(), target: in.Target, done: "The backfill was started.",
			input: func(dryRun bool) ops.BackfillInput {
				in.DryRun = &dryRun
				return in
			},
			text: func(a *app, out ops.Backfilled) {
				for _, date := range out.Dates {
					a.printf("%s\n", moment(date))
				}
				a.notes(out.Notes)
			},
			question: func(out ops.Backfilled) string {
				if out.Total == 0 {
					return ""
				}
				return fmt.Sprintf("Run %s for these dates (%d)", out.DAGID, out.Total)
			},
		}.run(a, command, c)
	})
	c.previewFlags(command)
	command.Flags().StringVar(&in.From, "from", "", "the first `DATE`")
	command.Flags().StringVar(&in.To, "to", "", "the last `DATE`; a bare date is midnight UTC")
	choiceFlag(command, &in.Reprocess, "reprocess", "none", "the `KIND` of existing runs to repeat", "none", "failed", "completed")
	intFlag(command, &in.MaxActiveRuns, "max-active-runs", "how many runs at once (default 10)")
	confFlag(command, &in.Conf)
	return command
}
