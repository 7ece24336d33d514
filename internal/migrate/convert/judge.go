package convert

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/prose"
	"dagwright/internal/python/syntax"
)

// judge works out the manual steps and the needs of a file's flows.
func (c *converter) judge(file *dagFile) {
	claimed, inCallbacks := map[*finding]bool{}, map[*Flow][]*finding{}
	for _, flow := range file.flows {
		calls := sharedCalls(flow.DAG)
		for _, t := range flow.DAG.Tasks {
			found := c.taskFindings(file, flow.DAG, t, calls, true)
			c.addTask(flow, t, found, c.bridgeTask(file, flow, t, found, calls))
		}
		inCallbacks[flow] = c.argumentsFindings(flow.DAG, isCallback)
		for _, f := range slices.Concat(flow.reached, inCallbacks[flow]) {
			claimed[f] = true
		}
	}
	inFile := slices.DeleteFunc(c.fileFindings(file), func(f *finding) bool { return claimed[f] })
	for _, flow := range file.flows {
		// Any task's templates may call the DAG's macros and filters.
		shared := slices.Concat(inFile, c.argumentsFindings(flow.DAG, func(a dag.Argument) bool { return strings.HasPrefix(a.Name, "user_defined_") }))
		settled := c.bridgeDAG(flow, inCallbacks[flow], shared)
		flow.reached = slices.Concat(flow.reached, shared, inCallbacks[flow])
		own := c.dagFindings(file, flow)
		for _, f := range slices.Concat(shared, inCallbacks[flow], own) {
			if !slices.Contains(settled, f) {
				c.addManual(flow, "", f)
			}
		}
		flow.reached = append(flow.reached, own...)
		flow.Connections, flow.Variables = subjects(flow.reached, needConnection), subjects(flow.reached, needVariable)
		slices.SortStableFunc(flow.Manual, func(a, b ManualStep) int {
			return cmp.Or(cmp.Compare(a.TaskID, b.TaskID), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
	}
}

// argumentsFindings returns those that some of a DAG's own arguments reach.
func (c *converter) argumentsFindings(d *dag.DAG, chosen func(dag.Argument) bool) []*finding {
	r := c.newReach(true)
	for _, a := range d.Arguments {
		if chosen(a) {
			r.visit(c.at(a.Place))
			r.visitArgument(a)
		}
	}
	return r.found
}

func (c *converter) addTask(flow *Flow, t *dag.Task, found, bridged []*finding) {
	task := Task{ID: t.ID, Operator: t.Operator, Connections: subjects(found, needConnection), Variables: subjects(found, needVariable)}
	if row := rowOf(t); row != nil {
		task.Step, task.Tried = row.Symbol().Class().Name, row.Tried
		if len(c.result.Operator(t).Own) > 0 {
			task.Tried = "only its base class was " + strings.TrimPrefix(row.Tried, "requests ")
		}
	}
	for _, f := range found {
		if !slices.Contains(bridged, f) {
			task.Manual = task.Manual || f.blocks(flow)
			c.addManual(flow, t.ID, f)
		}
	}
	flow.Tasks, flow.reached = append(flow.Tasks, task), append(flow.reached, found...)
}

func (c *converter) addManual(flow *Flow, taskID string, f *finding) {
	if !f.blocks(flow) {
		return
	}
	reason := c.masker.Text(f.reason)
	// A task's steps are added in one go, so they are the last ones.
	for _, step := range slices.Backward(flow.Manual) {
		if step.TaskID != taskID {
			break
		} else if step.Reason == reason {
			return
		}
	}
	source := f.module.Tree.File
	line := source.Line(f.span.Start)
	const longestCode = 200
	code := []rune(c.masker.Text(strings.TrimSpace(source.LineText(line))))
	flow.Manual = append(flow.Manual, ManualStep{
		TaskID: taskID, File: c.repo.Display(f.module.name), Line: line, Kind: f.blocker, Subject: f.subject,
		Reason: reason, Advice: f.advice, Code: string(code[:min(len(code), longestCode)]),
	})
	f.module.Comment(f.span, "TODO(migration): "+prose.OneLine(reason))
}

// placed gives findings one of the reader's places, or the top of the DAG's file if that is not in the project.
func (c *converter) placed(file *dagFile, at dag.Place, found ...finding) []*finding {
	if len(found) == 0 {
		return nil
	}
	m, span := c.at(at)
	if m == nil {
		m, span = file.module, syntax.Span{}
	}
	all := make([]*finding, len(found))
	for i, f := range found {
		f.module, f.span = m, span
		all[i] = &f
	}
	return all
}

// fileFindings returns those in all the code that a DAG file runs or mentions.
func (c *converter) fileFindings(file *dagFile) []*finding {
	r := c.newReach(false)
	for _, statement := range file.Tree.Body {
		switch n := statement.(type) {
		case *syntax.FunctionDef, *syntax.ClassDef:
		case *syntax.If:
			if !file.isMainGuard(n) {
				r.visit(file.module, n.Span)
			}
		default:
			r.visit(file.module, n.Range())
		}
	}
	found := r.found
	for _, read := range file.reading.Files {
		if name := c.repo.Name(read); c.repo.IsFile(name) && !strings.HasSuffix(name, ".py") {
			found = append(found, c.placed(file, file.flows[0].DAG.Place, c.useData(name)...)...)
		}
	}
	for _, imported := range file.reading.Imports {
		if imported.File != "" && c.modules[c.repo.Name(imported.File)] == nil {
			found = append(found, c.placed(file, imported.Place, blocks(BlockFile, imported.Module,
				"the module "+imported.Module+" lies outside the import roots", "Pass its root with --python-path, or copy it into the project."))...)
		}
	}
	return found
}

func (m *module) isMainGuard(n *syntax.If) bool {
	test, ok := n.Test.(*syntax.Compare)
	return ok && syntax.LastName(test.Left) == "__name__" && test.Ops[0] == syntax.Eq && len(n.Else) == 0
}

// rowOf returns the translation of a task's class or decorator, or nil.
func rowOf(t *dag.Task) *support.Translation {
	dotted := "airflow.decorators." + t.Decorator
	if t.Decorator == "" {
		i := slices.IndexFunc(t.Classes, func(class string) bool { top, _, _ := strings.Cut(class, "."); return needsAirflow(top) })
		if i < 0 {
			return nil
		}
		dotted = t.Classes[i]
	}
	if row := translation(dotted); row != nil && row.Symbol().Class() != nil {
		return row
	}
	return nil
}

func (c *converter) taskFindings(file *dagFile, d *dag.DAG, t *dag.Task, shared map[dag.Place]bool, withCallbacks bool) []*finding {
	r := c.newReach(true)
	r.avoidsCallbacks = !withCallbacks
	for _, place := range append([]dag.Place{t.Place}, t.Route...) {
		// A call that leads to a whole DAG or group says nothing about this task.
		if m, span := c.at(place); m != nil && (place == t.Place || !shared[place]) {
			r.visit(m, span)
		}
	}
	operator := c.result.Operator(t)
	for _, own := range operator.Own {
		r.visit(c.modules[c.repo.Name(own.File)], syntax.Extent(own.Node))
	}
	for _, a := range t.Arguments {
		if withCallbacks || (!isCallback(a) && a.Name != "default_args") { // those of its entries that apply are arguments too
			r.visitArgument(a)
		}
	}
	r.found = append(r.found, c.placed(file, t.Place, namedConnections(t)...)...)
	var step *support.Symbol // nil for a class that has no translation
	if row := rowOf(t); row != nil {
		step = row.Symbol().Class()
	} else if !slices.ContainsFunc(r.found, func(f *finding) bool {
		return f.blocker == BlockOperator || (f.blocker == BlockAPI && t.Decorator != "")
	}) {
		r.found = append(r.found, c.placed(file, t.Place, bridgeable(untranslatedOperator(t.Operator), true))...)
	}
	for _, a := range t.Arguments {
		at := a.Place
		if a.Via == dag.ViaDefaultArgs {
			at = a.Written
		}
		r.found = append(r.found, c.placed(file, at, c.argumentFindings(d, t, step, a)...)...)
	}
	r.found = append(r.found, c.placed(file, t.Place, c.databaseFindings(t, step)...)...)
	if step == nil {
		return append(r.found, c.placed(file, t.Place, alertFindings(file, t)...)...)
	}
	return append(r.found, c.placed(file, t.Place, slices.Concat(alertFindings(file, t), c.stepFindings(t, step), c.checkSkips(d, t, step))...)...)
}

// sharedCalls returns the calls that lead to tasks written in more than one place.
func sharedCalls(d *dag.DAG) map[dag.Place]bool {
	leadsTo, shared := map[dag.Place]dag.Place{}, map[dag.Place]bool{}
	for _, t := range d.Tasks {
		for _, call := range t.Route {
			if other, seen := leadsTo[call]; seen && other != t.Place {
				shared[call] = true
			}
			leadsTo[call] = t.Place
		}
	}
	return shared
}

// dagFindings returns what follows from a DAG as a whole, and settles its version and its deployment.
func (c *converter) dagFindings(file *dagFile, flow *Flow) []*finding {
	d := flow.DAG
	var found []*finding
	const mostReasons = 3 // the rest tend to follow from these
	unknowns := d.Unknowns
	if len(unknowns) > 0 && c.makesOwnGraph(file, flow) {
		found, unknowns = c.placed(file, d.Place, needs(needLoadedGraph, c.masker.Text(unknowns[0].Reason))), nil
	}
	for _, unknown := range unknowns[:min(len(unknowns), mostReasons)] {
		f := blocks(BlockIncomplete, "", "the graph is not fully known: "+unknown.Reason,
			"Supply what is missing with --var, --env or --python-path and convert again, or check the flow against the DAG in Airflow.")
		f.module, f.span = file.module, file.Tree.File.LineSpan(unknown.Line)
		f.span.Start = f.span.End - len(strings.TrimLeft(file.Tree.File.LineText(unknown.Line), " \t"))
		f.span.End = f.span.Start
		found = append(found, &f)
	}
	for _, a := range d.Arguments {
		found = append(found, c.placed(file, a.Place, c.checkArgument(support.Find("pipelines.Pipeline"), a, true)...)...)
	}
	if flow.airflow = c.result.Airflow; flow.airflow == 0 {
		flow.airflow = catalog.Airflow2
		if difference := versionDifference(flow); difference != "" && !has(flow.reached, needAirflow2) {
			found = append(found, c.placed(file, d.Place, blocks(BlockVersion, "", "Airflow 2 and 3 differ on "+difference+", and the version is not known",
				"Convert again with --airflow 2 or --airflow 3."))...)
		}
	}
	if first := c.firstWithID[d.ID]; first != d {
		found = append(found, c.placed(file, d.Place, blocks(BlockDuplicate, "", first.File+" has a DAG with the same id", "Rename one of them and convert again."))...)
	}
	return append(found, c.placed(file, d.Place, c.planDeployment(flow)...)...)
}

// makesOwnGraph reports whether a flow will declare its DAG's graph when it is loaded, although that is not known here:
// all the code that makes it is translated, and only the values that it works on are missing.
func (c *converter) makesOwnGraph(file *dagFile, flow *Flow) bool {
	unknowns := flow.DAG.Unknowns
	if !slices.ContainsFunc(unknowns, func(u dag.Unknown) bool { return !u.OnEdge }) {
		return true
	}
	_, unlistedLibraries := c.requirements(file.closure()) // which may make tasks
	needsStandIn := slices.ContainsFunc(file.closure(), func(m *module) bool { return len(m.standIns) > 0 })
	isNamed := flowName(flow.DAGID) == flow.DAGID
	return isNamed && len(unlistedLibraries)+len(flow.Bridged) == 0 && !needsStandIn &&
		!slices.ContainsFunc(unknowns, func(u dag.Unknown) bool { return !u.OnValue && !u.OnEdge })
}

// versionDifference names something that a DAG would do differently in Airflow 2 and 3, or returns "".
func versionDifference(flow *Flow) string {
	schedule := flow.DAG.Schedule
	switch {
	case schedule.Kind == dag.ScheduleDefault:
		return "whether a DAG with no schedule runs daily"
	case (schedule.Kind == dag.ScheduleInterval || schedule.Kind == dag.ScheduleCron && schedule.Text != "@once") && has(flow.reached, needDates):
		return "the dates of a scheduled run"
	case has(flow.reached, needVersion):
		return subjects(flow.reached, needVersion)[0]
	}
	return ""
}
