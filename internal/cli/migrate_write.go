package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/report"
	"dagwright/internal/ops"
)

func overwriteFlag(command *cobra.Command, to *ops.Destination) {
	command.Flags().BoolVar(&to.Overwrite, "overwrite", false, "also replace what you wrote or edited")
}

func (a *app) printWritten(w ops.Written, nextSteps []string) {
	var left []string
	for _, l := range w.LeftAlone {
		left = append(left, strings.TrimSpace(l.Path+" "+l.Part)+": "+strings.Replace(l.Reason, "set overwrite", "pass --overwrite", 1))
	}
	a.bullets("Left alone", left)
	a.bullets("Warnings", w.Warnings)
	a.bullets("Next steps", nextSteps)
}

func (a *app) scaffoldCommand() *cobra.Command {
	in := ops.ScaffoldInput{Docker: new(true), GitHubActions: new(true)}
	command := &cobra.Command{
		Use: "scaffold DIR", Args: cobra.ExactArgs(1),
		Short:   "Create a Prefect project that installs, tests and deploys",
		Example: "  dagwright scaffold flows --flow orders --schedule @daily --docker=false",
		RunE: func(command *cobra.Command, args []string) error {
			in.Directory = args[0]
			return show(a, command, ops.Scaffold(), in, func(out ops.Scaffolded) {
				a.printf("Project %s in %s\n", out.ProjectName, plain(out.Directory))
				a.bullets("Written", out.Files)
				a.printWritten(out.Written, out.NextSteps)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&in.ProjectName, "name", "", "the project's `NAME` (default: the folder's)")
	flags.StringVar(&in.Workspace, "workspace", "default", "flows go in deployments/`NAME`/")
	flags.StringSliceVar(&in.FlowNames, "flow", nil, "the `NAMES` of flows to make a placeholder and a deployment for")
	flags.StringVar((*string)(&in.Schedule), "schedule", "", "the `SCHEDULE`: cron, a preset such as @daily, or an interval")
	flags.StringVar(&in.Timezone, "timezone", "", "the schedule's time `ZONE` (default UTC)")
	flags.BoolVar(in.Docker, "docker", true, "write a Dockerfile and docker-compose.yml")
	flags.BoolVar(in.GitHubActions, "github-actions", true, "write a workflow that runs the tests")
	overwriteFlag(command, &in.Destination)
	return command
}

func (a *app) deploymentCommand() *cobra.Command {
	var (
		in         ops.DeploymentInput
		flow       deploy.Flow
		schedule   string
		parameters []string
	)
	command := &cobra.Command{
		Use: "generate-deployment FILE.py:FUNCTION", Args: cobra.ExactArgs(1),
		Short: "Add a flow's deployment to prefect.yaml",
		Long: `Add a flow's deployment to prefect.yaml, turned off. Other entries, comments and layout stay.

An interval is written in UTC, so that it keeps its length over clock changes. @once gives no schedule.
@continuous gives a trigger that goes by the deployment's name, so keep that unique. Cron's W, R and 5L are
refused, as Prefect lacks them. A dataset trigger fires on @materialize(URI), or on the event dataset.updated
with the URI as its resource id.

Prefect takes prefect.yaml for a template, so {{ ds }} is escaped. Nothing renders it later, and prefect
deploy warns that keep.braces has no value. In parameters, {{ prefect.variables.NAME }} and blocks are left to
Prefect.`,
		Example: `  dagwright generate-deployment flows/orders.py:orders --schedule '0 6 * * 1-5' --timezone Europe/Berlin
  dagwright generate-deployment flows/report.py:report --dataset s3://lake/orders --param limit=100`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			flow.Entrypoint, flow.Schedule = args[0], schedule
			if flow.FlowName == "" {
				flow.FlowName = args[0][strings.LastIndexAny(args[0], ":./")+1:]
			}
			if flow.Parameters, err = flowParameters(parameters); err != nil {
				return err
			}
			in.Flows = []deploy.Flow{flow}
			return show(a, command, ops.GenerateDeployment(), in, func(out ops.Deployed) {
				for _, name := range out.Names {
					a.printf("Deployment %s is in %s\n", name, plain(out.File))
				}
				a.printWritten(out.Written, out.NextSteps)
			})
		},
	}
	flags := command.Flags()
	flags.StringVarP(&in.Directory, "out", "o", ".", "the project's `FOLDER`, which FILE is relative to")
	flags.StringVar(&in.Workspace, "workspace", "default", "the `NAME` of the Prefect Cloud workspace, for the next steps")
	flags.StringVar(&flow.FlowName, "name", "", "the flow's `NAME` (default: the function's)")
	flags.StringVar(&schedule, "schedule", "", "the `SCHEDULE`: cron, a preset such as @daily, an interval such as 6h, or an RRULE")
	flags.StringVar(&flow.Timezone, "timezone", "", "the schedule's time `ZONE` (default UTC)")
	flags.StringVar(&flow.AnchorDate, "anchor-date", "", "the `DATE` or time from which an interval counts")
	flags.StringArrayVar(&parameters, "param", nil, "a parameter as `NAME=VALUE`, read as JSON if it is JSON (repeatable)")
	flags.StringVar(&flow.Description, "description", "", "the `TEXT` shown in Prefect's UI")
	flags.StringArrayVar(&flow.Tags, "tag", nil, "a `TAG` (repeatable)")
	flags.IntVar(&flow.ConcurrencyLimit, "concurrency-limit", 0, "the most runs at once")
	flags.StringArrayVar(&flow.DatasetTriggers, "dataset", nil, "the `URI` of a dataset whose updates start a run (repeatable)")
	choiceFlag(command, &flow.DatasetCondition, "dataset-condition", "all", "`WHICH` of the datasets must be updated", "all", "any")
	flags.StringVar(&flow.WorkPool, "work-pool", deploy.DefaultWorkPool, "the work `POOL` to run on")
	overwriteFlag(command, &in.Destination)
	return command
}

// flowParameters reads NAME=VALUE as `prefect deploy --param` does.
func flowParameters(pairs []string) (map[string]any, error) {
	parameters := map[string]any{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--param takes NAME=VALUE, not %q", pair)
		}
		parameters[name] = text
		var wrapped ops.JSONObject
		if json.Valid([]byte(text)) && json.Unmarshal([]byte(`{"value":`+text+`}`), &wrapped) == nil {
			parameters[name] = wrapped["value"]
		}
	}
	return parameters, nil
}

func (a *app) reportCommand() *cobra.Command {
	var (
		in        ops.ReportInput
		decisions []string
	)
	command := &cobra.Command{
		Use: "generate-migration-report DAG FLOW", Args: cobra.ExactArgs(2),
		Short: "Record a DAG's migration in MIGRATION.md",
		Example: `  dagwright generate-migration-report dags/orders.py flows/orders.py \
    --decision 'wait_for_file|polling task|Prefect has no sensors' --action setup_work_pool`,
		RunE: func(command *cobra.Command, args []string) error {
			in.DAGPath, in.FlowPath = args[0], args[1]
			for _, decision := range decisions {
				f := append(strings.SplitN(decision, "|", 4), "", "", "")
				in.Decisions = append(in.Decisions, report.Decision{Component: f[0], Outcome: f[1], Rationale: f[2], ManualAction: f[3]})
			}
			return show(a, command, ops.GenerateMigrationReport(), in, func(out ops.Reported) {
				a.printf("%s; checklist items for this DAG: %d\n", plain(out.File), out.Items)
				a.printWritten(out.Written, nil)
			})
		},
	}
	command.Flags().StringVarP(&in.Directory, "out", "o", ".", "the `FOLDER` that holds MIGRATION.md")
	command.Flags().StringArrayVar(&decisions, "decision", nil, "a `DECISION` as COMPONENT|OUTCOME|RATIONALE|MANUAL ACTION, of which the last ones may be left out (repeatable)")
	command.Flags().StringArrayVar(&in.ManualActions, "action", nil, "`WORK` left for a person (repeatable)")
	overwriteFlag(command, &in.Destination)
	return command
}
