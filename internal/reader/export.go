package reader

import (
	"cmp"
	"fmt"
	"slices"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// export turns what the file built into plain data.
func (s *session) export(module *eval.Module) *outcome {
	o := &outcome{record: s.record, evidence: s.evidence}
	found := s.foundGraphs(module)
	s.judgeSuspects(found)
	for _, l := range s.loans {
		if !l.unchanged() {
			l.graph.doubts.add(s.unknownOn(l.line, eval.Place{}, l.what+" is changed directly"))
		}
	}
	x := newExporter(s)
	if !s.opts.ShapeOnly {
		s.notePaths()
		o.operators, o.modules = map[*dag.Task]*Operator{}, map[string]*syntax.Module{s.file: module.Tree}
		for _, e := range s.in.Modules().Entries() {
			if m, ok := e.Value.(*eval.Module); ok && m.Tree != nil && m != module && !m.IsLibrary() {
				o.modules[s.place(eval.Place{File: m.Tree.File}).File] = m.Tree
			}
		}
	}
	byID := map[string]int{}
	for _, g := range found {
		s.checkEdges(g)
		if i := slices.IndexFunc(g.strays, func(t *task) bool { return t.graph != g }); i >= 0 {
			g.doubts.add(s.unknownOn(g.strays[i].line, g.strays[i].place, "task "+g.strays[i].id+" is in one of the DAG's groups, but not in the DAG"))
		}
		g.merge(&s.everywhere)
		d := x.dag(g, o)
		o.keep(d, &Live{In: s.in, session: s, graph: g})
		if i, repeated := byID[d.ID]; repeated {
			o.dags[i] = s.eitherOf(o.dags[i], d)
		} else {
			byID[d.ID], o.dags = len(o.dags), append(o.dags, d)
		}
	}
	slices.SortFunc(o.dags, func(a, b *dag.DAG) int { return cmp.Compare(a.ID, b.ID) })
	o.unknowns = s.doubts.unknowns
	for _, d := range o.dags {
		for i, u := range d.Unknowns {
			if !slices.Contains(s.doubts.unknowns, u) {
				d.Unknowns[i].DAG = d.ID
				o.unknowns = append(o.unknowns, d.Unknowns[i])
			}
		}
	}
	if len(o.dags) == 0 {
		o.assumptions = s.everywhere.assumptions
	}
	return o
}

// foundGraphs returns the DAGs that Airflow would take from the file: those whose
// with block ended, those in the module's globals, and the SubDAGs of both. One
// that unknown code may have registered is included, and is incomplete.
func (s *session) foundGraphs(module *eval.Module) []*graph {
	for _, e := range module.Globals.Entries() {
		if g, ok := eval.Payload[*graph](e.Value); ok {
			s.depends(&g.doubts, "", assumption(e.Key))
			g.registered = true
		}
	}
	mayFind := func(v eval.Value) {
		u, ok := v.(*eval.Unknown)
		if !ok || len(u.Holds) == 0 {
			return
		}
		eval.Reach(u, func(part eval.Value) bool {
			g, isGraph := eval.Payload[*graph](part)
			if isGraph && !g.registered {
				g.doubts.add(s.unknownOn(g.line, u.Origin.Place, "whether Airflow finds the DAG depends on "+u.Origin.Reason))
			}
			return !isGraph
		})
	}
	if slices.ContainsFunc(s.graphs, func(g *graph) bool { return !g.registered }) {
		for _, e := range module.Globals.Entries() {
			mayFind(e.Value)
		}
		if rest := module.Globals.Rest(); rest != nil {
			mayFind(rest)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.graphs), func(g *graph) bool {
		top := g
		for depth := 0; top.parent != nil && depth < len(s.graphs); depth++ {
			top = top.parent
			if len(top.unknowns) > 0 && len(g.unknowns) == 0 {
				g.doubts.add(s.unknownOn(g.line, g.place, "it is a SubDAG of "+top.id+", which is incomplete"))
			}
		}
		return g == s.phantom || (!g.registered && !top.registered && len(top.unknowns) == 0 && s.record.Finished)
	})
}

// eitherOf merges two DAGs of one file that have the same id. Airflow keeps whichever it meets last in a set.
func (s *session) eitherOf(first, second *dag.DAG) *dag.DAG {
	same := slices.EqualFunc(first.Tasks, second.Tasks, func(a, b *dag.Task) bool {
		return a.ID == b.ID && a.Operator == b.Operator && a.TriggerRule == b.TriggerRule && a.Mapped == b.Mapped && slices.Equal(a.Downstream, b.Downstream)
	})
	if second.Complete && (!same || !first.Complete) {
		second.Complete = false
		second.Unknowns = append(second.Unknowns, dag.Unknown{
			File: s.file, Line: second.Line, Reason: fmt.Sprintf("line %d makes another DAG with this id, and Airflow may keep either", first.Line),
		})
	}
	return second
}

func (x *exporter) dag(g *graph, o *outcome) *dag.DAG {
	s := x.session
	d := &dag.DAG{
		ID: g.id, File: s.file, Line: g.line, Place: s.place(g.place), Schedule: x.schedule(g),
		Complete: len(g.unknowns) == 0, Unknowns: g.unknowns, Assumptions: g.assumptions,
		Tasks: make([]*dag.Task, 0, len(g.tasks)),
	}
	if g.parent != nil {
		d.Parent = g.parent.id
	}
	for _, gr := range g.groups {
		d.Groups = append(d.Groups, &dag.Group{ID: gr.id, Label: gr.label, Parent: gr.parent.id, Mapped: gr.mapped, Place: s.place(gr.place)})
	}
	slices.SortStableFunc(d.Groups, func(a, b *dag.Group) int { return cmp.Compare(a.ID, b.ID) })
	d.Groups = slices.CompactFunc(d.Groups, func(a, b *dag.Group) bool { return a.ID == b.ID })

	// Tasks share an id only in a DAG that is incomplete; they are shown as one.
	tasks := slices.Clone(g.tasks)
	slices.SortStableFunc(tasks, func(a, b *task) int { return cmp.Compare(a.id, b.id) })
	for i, t := range tasks {
		if i == 0 || tasks[i-1].id != t.id {
			d.Tasks = append(d.Tasks, x.task(t, o))
		}
		out := d.Tasks[len(d.Tasks)-1]
		for _, next := range t.down {
			out.Downstream = append(out.Downstream, next.id)
			if label := g.edges[edgeKey{t, next}].label; label != "" {
				if out.Labels == nil {
					out.Labels = map[string]string{}
				}
				out.Labels[next.id] = label
			}
		}
		for _, previous := range t.up {
			out.Upstream = append(out.Upstream, previous.id)
		}
		x.links(d, t, o)
	}
	for _, out := range d.Tasks {
		slices.Sort(out.Downstream)
		slices.Sort(out.Upstream)
		out.Downstream, out.Upstream = slices.Compact(out.Downstream), slices.Compact(out.Upstream)
	}
	x.scheduleUses(d, g, o)
	if !s.opts.ShapeOnly {
		d.Arguments = slices.Grow(d.Arguments, len(g.args))
		for _, k := range g.args {
			if k.Name == "default_args" {
				k.Value = g.object.Attrs.Lookup(k.Name)
			}
			d.Arguments = append(d.Arguments, x.argument(argument{Keyword: k}))
		}
	}
	return d
}

func (x *exporter) task(t *task, o *outcome) *dag.Task {
	s, op := x.session, operatorOf(t.class)
	out := &dag.Task{
		ID: t.id, Operator: t.taskType, Downstream: make([]string, 0, len(t.down)), TriggerRule: t.rule, Mapped: t.mapped,
		Group: t.group.id, Setup: t.setup, Teardown: t.teardown, Sensor: op.Kind == catalog.Sensor, Decorator: t.decorator,
		Classes: x.classes(t.class), Place: s.place(t.place),
	}
	if out.Line = out.Place.Line; out.Place.File != s.file {
		out.File = out.Place.File
	}
	if s.opts.ShapeOnly {
		return out
	}
	out.Route = s.site(t.route).Route
	shown := make([]argument, 0, 32)
	for _, k := range t.call {
		if received := t.arg(k.Name); received != nil {
			shown = append(shown, *received)
		} else if k.Name != "dag" && k.Name != "task_group" {
			shown = append(shown, argument{Keyword: k})
		}
	}
	for _, a := range t.args {
		if t.call.find(a.Name) == nil {
			shown = append(shown, a)
		}
	}
	out.Arguments = make(dag.Arguments, len(shown))
	for i, a := range shown {
		out.Arguments[i] = x.argument(a)
	}
	o.operators[out] = x.operator(t)
	return out
}

func (x *exporter) operator(t *task) *Operator {
	s, op := x.session, operatorOf(t.class)
	described := &Operator{templating: s.templatingOf(t), received: t.args, Own: x.definitions(t.class)}
	if !op.unlisted && !slices.ContainsFunc(t.class.MRO, func(c *eval.Class) bool { return c.Library }) {
		described.Class = op.Class
	}
	var own bool
	if described.TemplateExt, own, _ = s.ownNames(t, "template_ext"); !own {
		described.TemplateExt = slices.Collect(op.TemplateExt.All())
	}
	described.Attributes = slices.Grow(described.Attributes, t.object.Attrs.Len())
	for i := range t.object.Attrs.Len() {
		name, key, value := t.object.Attrs.At(i)
		if key != nil {
			name, _ = text(key)
		}
		described.Attributes = append(described.Attributes, dag.Field{Name: name, Value: x.value(value)})
	}
	return described
}

func (x *exporter) classes(class *eval.Class) []string {
	if x.lineages[class] == nil {
		var names []string
		for _, c := range class.MRO {
			if c.Module != "builtins" {
				names = append(names, className(c))
			}
		}
		x.lineages[class] = names
	}
	return x.lineages[class]
}

func (x *exporter) argument(a argument) dag.Argument {
	out := dag.Argument{Name: a.Name, Value: x.value(a.Value), Expr: a.Place.Text(), Place: x.session.place(a.Place), Via: a.via}
	if out.Written = out.Place; a.Written.File != nil && a.Written != a.Place {
		out.Written = x.session.place(a.Written)
	}
	return out
}
