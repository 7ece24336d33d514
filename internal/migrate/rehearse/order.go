package rehearse

import (
	"context"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
)

// steps judges each step by what Airflow recorded before it, so that one fault is reported once.
func (x *pipelineRun) steps(ctx context.Context) {
	for _, id := range slices.Sorted(maps.Keys(x.record.copies)) {
		if x.Task(id) == nil {
			x.differUnless(x.doubt, Spot{Kind: Task, Task: id}, "the flow has no such step")
		}
	}
	for _, t := range x.Ordered() {
		copies, at := x.record.copies[t.ID], Spot{Kind: Task, Task: t.ID}
		switch isCovered := x.isDue(t); {
		case isCovered && copies == nil:
			x.differUnless(x.doubt, at, "Airflow's run has no such task")
		case !isCovered && slices.ContainsFunc(copies, (*TaskInstance).ran):
			x.differ(at, "it would not run, as the date is outside its start and end dates; Airflow ran it")
		case !isCovered:
			x.Agreed++
			copies = nil
		}
		for _, ti := range copies {
			if x.isToRun(ctx, t, ti) && ctx.Err() == nil {
				x.perform(ctx, t, ti)
			}
		}
	}
}

// isDue reports whether the run's date is within the start and end dates of a step and its pipeline.
func (x *pipelineRun) isDue(t *dag.Task) bool {
	var bounds []dag.Field
	for _, a := range slices.Concat(x.Arguments, t.Arguments) {
		bounds = append(bounds, dag.Field{Name: a.Name, Value: a.Value})
	}
	return x.covers(bounds, x.run.LogicalDate)
}

// isToRun compares whether a task instance runs, and reports whether it does on both sides.
func (x *pipelineRun) isToRun(ctx context.Context, t *dag.Task, ti *TaskInstance) bool {
	at, skipper := Spot{Kind: Task, Task: ti.name()}, x.skippedBy[t.ID]
	decision := t.TriggerRule.Decide(x.tally(t, ti))
	runs := decision == dag.Run && skipper == ""
	reason, isManual := x.manual[t.ID]
	switch {
	case ti.wasMarked():
		x.leave(at, "someone marked it in Airflow")
	case isManual && runs && ti.ran():
		x.differ(Spot{Kind: Failure, Task: t.ID}, "it would fail as a manual step: %s", reason)
	case decision == dag.Wait || !ti.ran() && ti.State != dag.Skipped && ti.State != dag.UpstreamFailed:
		x.leave(at, "Airflow's run ended before it was settled")
	case runs == ti.ran():
		x.Agreed++
		return runs
	case runs:
		x.explainRun(ctx, t, ti)
	case ti.skippedItself():
		x.leave(at, "it was skipped after a try, perhaps of an earlier round")
	case skipper != "" && !t.TriggerRule.WaitsForAll():
		x.leave(at, "it may start before %s skips it", skipper)
	case skipper != "":
		x.differUnless(x.doubt, Spot{Kind: Branch, Task: ti.name()}, "it would be skipped, as %s returns %s; Airflow ran it", skipper, x.chose[skipper])
	default:
		x.differUnless(x.doubt, at, "it would not run, by its rule %s; Airflow ran it", t.TriggerRule.Canonical())
	}
	return false
}

// tally counts the recorded states above a task instance. Within a mapped group, a copy waits only for those of its index.
func (x *pipelineRun) tally(t *dag.Task, ti *TaskInstance) (tally dag.Tally) {
	for _, id := range t.Upstream {
		upstream := x.Task(id)
		isPaired := x.mappedGroup(t) != "" && x.mappedGroup(t) == x.mappedGroup(upstream) && ti.MapIndex != unmapped
		for _, other := range x.record.copies[id] {
			if !isPaired || other.MapIndex == ti.MapIndex || other.MapIndex == unmapped {
				tally.Add(other.State, upstream.Setup)
			}
		}
	}
	return tally
}

func (x *pipelineRun) mappedGroup(t *dag.Task) string {
	for _, g := range x.Groups {
		if g.Mapped && (t.Group == g.ID || strings.HasPrefix(t.Group, g.ID+".")) {
			return g.ID
		}
	}
	return ""
}

// explainRun is for a step that its rule lets run, and that Airflow did not run.
func (x *pipelineRun) explainRun(ctx context.Context, t *dag.Task, ti *TaskInstance) {
	at, above := Spot{Kind: Task, Task: ti.name()}, slices.Sorted(maps.Keys(x.Ancestors(t.ID)))
	lacksSetup := slices.ContainsFunc(above, func(id string) bool {
		return x.Task(id).Setup && slices.ContainsFunc(x.record.copies[id], func(setup *TaskInstance) bool { return setup.State != dag.Success })
	})
	switch {
	case ti.State == dag.Skipped && x.mightSkip[t.ID] != "": // that one is listed
	case lacksSetup && !t.Teardown:
		x.leave(at, "a setup further up did not succeed")
	case x.record.State == "failed" && x.Arguments.Get("dagrun_timeout") != nil:
		x.leave(at, "the run may have timed out first")
	case x.mappedGroup(t) != "" && ti.MapIndex == unmapped:
		x.leave(at, "Airflow did not expand its group")
	case t.Mapped && ti.MapIndex == unmapped:
		x.compareCount(ctx, t, ti, 0)
	case ti.State == dag.Skipped && x.wasSkippedByCode(above):
	default:
		for _, id := range slices.Concat(t.Upstream, above) {
			if chosen, decides := x.chose[id]; decides && ti.State == dag.Skipped {
				x.differUnless(x.doubt, Spot{Kind: Branch, Task: ti.name()}, "it would run, as %s returns %s; Airflow skipped it", id, chosen)
				return
			}
		}
		x.differUnless(x.doubt, at, "it would run; Airflow %s", ti.fate())
	}
}

// wasSkippedByCode looks among some steps for one whose own class, or bridged code, skipped others in Airflow.
func (x *pipelineRun) wasSkippedByCode(ids []string) (found bool) {
	in := x.Read.Live(x.DAG).In
	for _, id := range ids {
		if _, evaluated := x.chose[id]; evaluated || !x.bridged[id] && len(x.Read.Operator(x.Task(id)).Own) == 0 {
			continue
		}
		for _, ti := range x.record.copies[id] {
			_, _ = in.Apart(func() eval.Value { // an XCom that cannot be read explains nothing
				if x.record.xcom(in, ti, skipsKey) != nil {
					found = true
					x.leave(Spot{Kind: Branch, Task: id}, "its own code skips other tasks")
				}
				return nil
			})
		}
	}
	return found
}

// A role says how a step keeps others from running.
type role uint8

const (
	ordinary role = iota
	brancher
	shortCircuit
)

// roleOf takes the name of an operator, or of any of its classes.
func roleOf(names ...string) role {
	for _, name := range names {
		switch name = name[strings.LastIndexByte(name, '.')+1:]; {
		case strings.Contains(name, "ShortCircuit"):
			return shortCircuit
		case strings.Contains(name, "Branch"), name == "LatestOnlyOperator":
			return brancher
		}
	}
	return ordinary
}

func roleOfStep(t *dag.Task) role {
	return roleOf(slices.DeleteFunc(slices.Clone(t.Classes), func(class string) bool { return !strings.HasPrefix(class, "airflow.") })...)
}

// reach lists the steps that one can skip.
func (x *pipelineRun) reach(t *dag.Task) []string {
	ids := t.Downstream
	if given := t.Arguments.Get("ignore_downstream_trigger_rules"); roleOfStep(t) == shortCircuit && (given == nil || given.Value.Text != "False") {
		ids = slices.Collect(maps.Keys(x.Descendants(t.ID)))
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return x.Task(id).Teardown })
}

// takeDecision lets Airflow's record stand for a decision that was not evaluated.
func (x *pipelineRun) takeDecision(t *dag.Task, why string) {
	x.leave(Spot{Kind: Branch, Task: t.ID}, "%s, so Airflow's choice was taken", why)
	for _, id := range x.reach(t) {
		x.mightSkip[id] = t.ID
	}
}

// decide notes what a branch or short circuit skips, given what it returns.
func (x *pipelineRun) decide(in *eval.Interp, t *dag.Task, returned eval.Value) {
	var skipped []string
	truth, doubt := in.Truth(returned)
	switch {
	case doubt != nil:
		x.takeDecision(t, "it depends on "+doubt.Reason)
		return
	case roleOfStep(t) == shortCircuit && !truth:
		skipped = x.reach(t)
	case roleOfStep(t) == brancher:
		chosen := []eval.Value{returned}
		if _, isOne := returned.(eval.Str); !truth {
			chosen = nil
		} else if !isOne {
			chosen = in.All(returned)
		}
		var followed []string
		for _, choice := range chosen {
			if doubt := eval.OriginOf(choice); doubt != nil {
				x.takeDecision(t, "it depends on "+doubt.Reason)
				return
			}
			ids := x.named(in.Str(in.ToStr(choice)))
			if followed = append(followed, ids...); ids == nil {
				x.differUnless(x.doubt, Spot{Kind: Failure, Task: t.ID}, "it would fail, as it chooses %s, which is no step or group", in.Repr(choice))
			}
		}
		skipped = x.SkippedByBranch(t, followed)
	}
	shown, _ := in.Repr(returned).(eval.Str)
	if x.chose[t.ID] = string(shown); roleOfStep(t) == shortCircuit {
		x.chose[t.ID] = map[bool]string{true: "something true", false: "something false"}[truth]
	}
	for _, id := range skipped {
		x.skippedBy[id] = t.ID
	}
}

// named lists the step with an id, or those in the group with it.
func (x *pipelineRun) named(id string) (ids []string) {
	for _, t := range x.Tasks {
		if t.ID == id || t.Group == id || strings.HasPrefix(t.Group, id+".") {
			ids = append(ids, t.ID)
		}
	}
	return ids
}
