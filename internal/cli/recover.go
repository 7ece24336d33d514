package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/operate/recovery"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

func (a *app) recoverCommand() *cobra.Command {
	var in ops.RecoverInput
	var c consent
	var wait waiting
	command := &cobra.Command{
		Use:   "recover [URL|DAG_ID [RUN_ID [TASK_ID]]]",
		Short: "Recover a failure or an outage across DAGs, upstream first",
		Long: `Clear the true causes of a failure, in whichever DAG they lie, then settle the parents and sensors that waited
on them.
Without --yes it only shows the plan. With --wait it exits 0 only when all is green; without, when every step
was sent.

Given a DAG, it starts from the open runs and the last that ended, or else from the producers of the assets
that the DAG waits for. Given a task, it takes only what stands in its way. Other failures are named and left
alone.`,
		Example: `  dagwright recover --since 2h              # the plan for every run that failed in two hours
  dagwright recover --since 2h --yes --wait
  dagwright recover orders                  # its latest run, and what that waits for`,
		Args: cobra.MaximumNArgs(3),
		RunE: func(command *cobra.Command, args []string) error {
			if slices.Contains(args, "") {
				return errEmptyArgument
			}
			targetArgs(args, &in.DAGTarget, &in.RunID, &in.TaskID)
			if in.DryRun = new(!c.yes); wait.limit(command) > 0 {
				in.WaitSeconds = new(ops.Int(wait.limit(command).Seconds()))
			}
			noted := 0
			if !a.json {
				in.Planned = func(plan ops.Recovered) {
					a.printPlan(plan)
					a.printf("\n")
					a.notes(plan.Notes)
					noted = len(plan.Notes)
				}
			}
			return show(a, command, ops.Recover(), in, func(out ops.Recovered) {
				out.Notes = out.Notes[noted:]
				a.printRecovery(out)
			})
		},
	}
	a.instanceFlag(command, &in.Target)
	c.previewFlags(command)
	command.Flag("yes").Usage = "carry out the plan"
	command.Flag("dry-run").Usage = "only show the plan, which is the default"
	command.Flags().StringVar(&in.Since, "since", "", "take every run that failed in this `SPAN`, such as 2h or 3d, or since a date")
	wait.flags(command, "send each step when those before it have succeeded, and wait for the end")
	return command
}

func (a *app) printRecovery(out ops.Recovered) {
	switch {
	case len(out.Steps) == 0:
		a.printf("%s\n", a.paint.bold(plain(out.Summary)))
	case out.DryRun:
		a.printPlan(out)
	default:
		a.printf("\n%s\n", a.paint.bold(plain(out.Summary)))
		paint := map[recovery.Outcome]func(string) string{recovery.Succeeded: a.paint.green, recovery.Failed: a.paint.red, recovery.Refused: a.paint.red}
		var rows [][]string
		for _, s := range out.Steps {
			outcome, detail := a.paint.yellow(string(s.Outcome)), s.Detail
			if colour := paint[s.Outcome]; colour != nil {
				outcome = colour(string(s.Outcome))
			}
			if s.Action == recovery.Manual || s.Action == recovery.Wait {
				detail = cmp.Or(detail, s.Reason)
			}
			rows = append(rows, []string{fmt.Sprintf("%2d.", s.Number), cell(s.DAGID), cell(s.RunID), outcome, prose.OneLine(plain(detail))})
		}
		a.table(nil, rows)
	}
	a.notes(out.Notes)
	if out.DryRun && len(out.Steps) > 0 {
		a.warnf("Nothing was changed. Add --yes --wait to carry this out on instance '%s'.\n", out.Instance)
	}
}

func (a *app) printPlan(plan ops.Recovered) {
	const most = 8
	verbs := map[recovery.Action]string{
		recovery.Clear: "clear", recovery.Mark: "mark as success", recovery.Requeue: "queue again", recovery.Wait: "wait for", recovery.Manual: "needs you:",
	}
	a.printf("%s\n", a.paint.bold(plain(plan.Summary)))
	for _, s := range plan.Steps {
		a.printf("\n%2d. %s %s: %s %s\n", s.Number, a.paint.bold(cell(s.DAGID)), cell(s.RunID), verbs[s.Action], plain(cmp.Or(prose.Some(s.Tasks, most), "the run")))
		line := func(label, text string) {
			if text != "" {
				a.printf("    %s %s\n", a.paint.dim(fmt.Sprintf("%-8s", label)), plain(text))
			}
		}
		line("why", s.Reason)
		line("after", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.After), "[]"), " ", ", "))
		line("with", prose.Some(s.Setups, most))
		line("releases", prose.Some(s.Released, most))
		line("commit", fmt.Sprintf("%.12s", s.Commit))
		for _, fire := range s.Fires {
			switch dags := prose.Some(fire.DAGs, most); {
			case fire.Asset == "":
				line("triggers", cmp.Or(dags, "a DAG that is not known"))
			case dags == "":
				line("updates", fire.Asset)
			default:
				line("updates", fire.Asset+", which schedules "+dags)
			}
		}
	}
}
