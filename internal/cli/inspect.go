package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/ops"
)

// inspecting runs airflow_inspect, and prints its notes after text.
func (a *app) inspecting(in *ops.InspectInput, text func(ops.Inspection)) func(*cobra.Command) error {
	return func(command *cobra.Command) error {
		return show(a, command, ops.Inspect(), *in, func(out ops.Inspection) {
			text(out)
			a.notes(out.Notes)
		})
	}
}

func (a *app) sourceCommand() *cobra.Command {
	in := ops.InspectInput{What: "source"}
	return a.runCommand("source", "Print a DAG's file; on Airflow 3, as a run used it", "  dagwright dags source orders", &in.RunTarget,
		a.inspecting(&in, func(out ops.Inspection) { a.printf("%s\n", strings.TrimRight(plain(out.Source.Text), "\n")) }))
}

func (a *app) statsCommand() *cobra.Command {
	in := ops.InspectInput{What: "stats"}
	return a.dagCommand("stats", "Count a DAG's runs by state", "  dagwright dags stats orders", &in.DAGTarget, nil,
		a.inspecting(&in, func(out ops.Inspection) { a.fields(out.Stats) }))
}

func (a *app) definitionsCommand() *cobra.Command {
	in := ops.InspectInput{What: "tasks"}
	command := a.dagCommand("tasks", "List a DAG's tasks and edges", "  dagwright dags tasks orders", &in.DAGTarget, nil,
		a.inspecting(&in, func(out ops.Inspection) {
			var rows [][]string
			for _, t := range out.Tasks {
				rows = append(rows, []string{cell(t.TaskID), cell(t.Operator), cell(t.TriggerRule), cell(strings.Join(t.Downstream, ", "))})
			}
			a.listing([]string{"TASK", "OPERATOR", "TRIGGER RULE", "DOWNSTREAM"}, rows, *out.Total)
		}))
	pagingFlags(command, &in.Limit, &in.Offset, 100)
	return command
}

func (a *app) triggeringEventsCommand() *cobra.Command {
	in := ops.InspectInput{What: "triggering_events"}
	command := a.runCommand("events", "List the asset events that started a run", "  dagwright runs events orders manual__2026-01-05", &in.RunTarget,
		a.inspecting(&in, func(out ops.Inspection) { a.records(out.Events, *out.Total, eventColumns()) }))
	pagingFlags(command, &in.Limit, &in.Offset, 100)
	return command
}

func (a *app) triesCommand() *cobra.Command {
	in := ops.InspectInput{What: "tries"}
	command := a.taskCommand("tries", "List a task instance's tries", "  dagwright tasks tries orders scheduled__2026-01-05T06:00:00+00:00 load", &in.TaskTarget,
		a.inspecting(&in, func(out ops.Inspection) {
			var rows [][]string
			for _, t := range out.Tries {
				rows = append(rows, append(a.taskCells(t.TaskRow), cell(*cmp.Or(t.Hostname, new("-")))))
			}
			a.listing(append(taskHeader(), "HOST"), rows, *out.Total)
		}))
	pagingFlags(command, &in.Limit, &in.Offset, 100)
	return command
}

func (a *app) xcomsCommand() *cobra.Command {
	in := ops.InspectInput{What: "xcoms"}
	command := a.taskCommand("xcoms", "List what a task instance pushed to XCom", "  dagwright tasks xcoms orders scheduled__2026-01-05T06:00:00+00:00 extract", &in.TaskTarget,
		a.inspecting(&in, func(out ops.Inspection) { a.records(out.XComs, *out.Total, []string{"key", "map_index", "value"}) }))
	pagingFlags(command, &in.Limit, &in.Offset, 100)
	return command
}
