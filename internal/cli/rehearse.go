package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/migrate/rehearse"
	"dagwright/internal/ops"
	"dagwright/internal/prose"
)

func (a *app) rehearseCommand() *cobra.Command {
	var in ops.RehearseInput
	command := &cobra.Command{
		Use: "rehearse FLOWS_DIR [DAG_ID]", Args: cobra.RangeArgs(1, 2),
		Short: "Compare converted flows with Airflow's recent runs, running nothing",
		Long: "Work out what each flow in prefect.yaml would have done in Airflow's latest runs, from the recorded results, and\n" +
			"compare the dates, the tasks that run, and the commands and SQL. It only reads from Airflow, and runs no task's code.\n" +
			"The exit status is 1 if a flow differs, and 2 if none could be compared.",
		Example: "  dagwright rehearse flows\n  dagwright rehearse flows orders --runs 10",
		RunE: func(command *cobra.Command, args []string) error {
			in.Path, in.DAGID = args[0], strings.Join(args[1:], "")
			answer, err := call(a, command, ops.Rehearse(), in)
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(answer.JSON)
			} else {
				a.printRehearsal(answer.Value)
			}
			if answer.Value.Count(rehearse.Differs) > 0 {
				return errFound
			} else if answer.Value.Count(rehearse.Same) == 0 {
				return errNothingRehearsed
			}
			return nil
		},
	}
	intFlag(command, &in.Runs, "runs", "how many of each DAG's latest runs to compare (default 5)")
	valueFlags(command, &in.Reading)
	a.instanceFlag(command, &in.Target)
	return command
}

var errNothingRehearsed = errors.New("no flow could be compared")

func (a *app) printRehearsal(r *rehearse.Result) {
	for _, f := range r.Flows {
		status := map[rehearse.Status]string{
			rehearse.Same:        a.paint.green("same") + " in " + prose.Count(len(f.Runs), "run"),
			rehearse.Differs:     a.paint.red("differs"),
			rehearse.NotCompared: a.paint.yellow("not compared"),
		}
		a.printf("%s  %s  %s\n", a.paint.bold(cell(f.DAGID)), a.paint.dim(cell(f.Entrypoint)), strings.TrimSuffix(status[f.Status]+": "+cell(f.Reason), ": "))
		for _, run := range f.Runs {
			if len(run.Differences) > 0 {
				a.printf("  %s\n", cell(run.RunID))
			}
			for _, d := range run.Differences {
				a.printf("    %s\n", cell(strings.TrimPrefix(d.Task+": "+d.Message, ": ")))
				if d.Airflow+d.Flow != "" {
					indented := strings.NewReplacer("\n", "\n               ")
					a.printf("      Airflow: %s\n      flow:    %s\n", indented.Replace(plain(d.Airflow)), indented.Replace(plain(d.Flow)))
				}
			}
		}
		a.printGaps(f.Runs)
	}
	a.printf("\nFlows: %d same, %d different, %d not compared. No task was run, so what tasks do outside Airflow is not compared.\n",
		r.Count(rehearse.Same), r.Count(rehearse.Differs), r.Count(rehearse.NotCompared))
}

// printGaps gives each reason once, for all runs.
func (a *app) printGaps(runs []rehearse.Rehearsal) {
	var reasons []string
	spots := map[string][]string{}
	for _, run := range runs {
		for _, gap := range run.Gaps {
			if spots[gap.Reason] == nil {
				reasons = append(reasons, gap.Reason)
			}
			if spot := cmp.Or(strings.TrimSpace(gap.Task+" "+gap.Field), "the run"); !slices.Contains(spots[gap.Reason], spot) {
				spots[gap.Reason] = append(spots[gap.Reason], spot)
			}
		}
	}
	for _, reason := range reasons {
		a.printf("  %s %s: %s\n", a.paint.yellow("Not compared:"), cell(prose.Some(spots[reason], 3)), cell(reason))
	}
}
