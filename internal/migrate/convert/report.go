package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/migrate/prefect/report"
	"dagwright/internal/prose"
	"dagwright/internal/reader"
)

// Status says in a few words how far a flow is converted.
func (f *Flow) Status() string {
	switch {
	case len(f.Manual) > 0:
		return prose.Count(f.ManualCauses(), "manual step")
	case len(f.Bridged) > 0:
		return "ready, " + strconv.Itoa(len(f.Bridged)) + " bridged"
	case f.Form == FormPlain:
		return "ready, plain Prefect"
	}
	return "ready"
}

// ManualCauses counts the manual steps, taking as one those that one change would settle.
func (f *Flow) ManualCauses() int { return len(groupBy(f.Manual, ManualStep.cause)) }

// cause is the same for the steps that one change would settle.
func (s ManualStep) cause() string { return s.File + ":" + strconv.Itoa(s.Line) + ": " + s.Reason }

// sourceName names what was converted, wherever its repository lies.
func sourceName(result *reader.Result) string {
	if len(result.Readings) == 1 && len(result.DAGs) > 0 {
		return result.DAGs[0].File
	}
	if result.Repo.Base != "." {
		return result.Repo.Base
	}
	return "the repository"
}

// reportParts is what MIGRATION.md says of the project. A step that is done once for several flows stands once.
func (p *Project) reportParts(source string) []report.Part {
	neededBy := map[SetupStep]int{}
	for _, flow := range p.Flows {
		for _, step := range flow.Setup {
			if step.Name != "" && step.Kind != "flow" { // the others are about the flow's own code or schedule
				neededBy[step]++
			}
		}
	}
	overview := report.Overview{Source: source}
	listed := map[SetupStep]bool{}
	var parts []report.Part
	for _, flow := range p.Flows {
		overview.Flows = append(overview.Flows, report.Row{DAGID: flow.DAGID, Entrypoint: flow.Entrypoint, Status: flow.Status()})
		section := report.Section{DAGPath: flow.File + " (" + flow.DAGID + ")", FlowPath: flow.Entrypoint, Decisions: decisions(flow)}
		var shared []string
		for _, step := range flow.Setup {
			item := report.Step{Text: step.Description, Command: step.Command}
			if neededBy[step] < 2 {
				section.Steps = append(section.Steps, item)
				continue
			}
			shared = append(shared, step.Kind+" "+step.Name)
			if !listed[step] {
				listed[step], overview.Shared = true, append(overview.Shared, item)
			}
		}
		if len(shared) > 0 {
			section.Notes = []string{"from the shared setup it needs " + strings.Join(shared, ", ") + "."}
		}
		if flow.NotPlain != nil && len(flow.Manual) == 0 {
			section.Notes = append(section.Notes, "it is not plain Prefect, since "+strings.Join(flow.NotPlain, "; ")+".")
		}
		section.Notes = append(section.Notes, limits(flow)...)
		parts = append(parts, section)
	}
	if len(p.Flows) > 1 {
		return slices.Insert(parts, 0, report.Part(overview))
	}
	return parts
}

// decisions has a row for each cause of manual steps and of bridging, and one for each kind of task that was translated.
func decisions(flow *Flow) []report.Decision {
	const mostNamed = 10
	var rows []report.Decision
	for _, same := range groupBy(flow.Manual, ManualStep.cause) {
		step, ids := same[0], []string{}
		for _, other := range same {
			ids = append(ids, cmp.Or(other.TaskID, "the whole DAG"))
		}
		rows = append(rows, report.Decision{
			Component: prose.Some(ids, mostNamed), Outcome: "Manual step at " + step.File + ":" + strconv.Itoa(step.Line) + ": " + step.Code, Rationale: step.Reason,
			ManualAction: "Change " + step.File + " among the Airflow sources and convert again, as " + step.Reason + ". " + step.Advice,
		})
	}
	for _, same := range groupBy(flow.Bridged, func(b BridgedTask) BridgedTask { b.TaskID = ""; return b }) {
		var ids []string
		for _, b := range same {
			ids = append(ids, cmp.Or(b.TaskID, "the DAG"))
		}
		row := report.Decision{Component: prose.Some(ids, mostNamed), Outcome: "Bridged: the original code runs on Airflow's providers", Rationale: same[0].Reason}
		if same[0].CallbacksOnly {
			row.Component = "callbacks of " + row.Component
		}
		rows = append(rows, row)
	}
	counts, first := map[string]int{}, map[string]Task{}
	var leftOut []string
	for _, task := range flow.Tasks {
		if task.isLeftOut {
			leftOut = append(leftOut, task.ID)
		} else if !task.Manual && !flow.IsBridged(task.ID) {
			counts[task.Operator]++
			first[task.Operator] = task
		}
	}
	for _, operator := range slices.Sorted(maps.Keys(counts)) {
		row := report.Decision{Component: fmt.Sprintf("%s (%d)", operator, counts[operator]), Outcome: "Prefect tasks"}
		if flow.Form == FormSupport {
			row.Outcome, row.Rationale = first[operator].Step+" in flowsteps", "Tried: "+first[operator].Tried
		}
		rows = append(rows, row)
	}
	if leftOut != nil {
		rows = append(rows, report.Decision{Component: prose.Some(leftOut, mostNamed), Outcome: "Left out", Rationale: "They only marked the start or the end."})
	}
	return rows
}
