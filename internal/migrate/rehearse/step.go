package rehearse

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/reader"
	"dagwright/internal/taskcode/runcontext"
)

// A step is one task instance as the flow would run it. Use it beneath Interp.Apart.
type step struct {
	comparison
	x        *pipelineRun
	source   *source
	task     *dag.Task // in the source
	operator *reader.Operator
	ti       *TaskInstance
	context  func(name string) eval.Value
	// expanded has what a mapped step's copy is given. It is nil if that is not known.
	expanded *eval.Dict
	fields   map[string]eval.Value
	pushes   map[string]eval.Value
}

// enter evaluates fn for a task instance, apart from all others, as each has its own process. It returns what stopped that.
func (x *pipelineRun) enter(ctx context.Context, t *dag.Task, ti *TaskInstance, fn func(*step)) (stopped string) {
	from, task, err := x.sourceOf(ctx, t.ID, x.airflow)
	if err != nil {
		return err.Error()
	}
	s := &step{
		comparison: comparison{findings: x.findings, in: from.In}, x: x, source: from, task: task, operator: from.read.Operator(task), ti: ti,
		fields: map[string]eval.Value{}, pushes: map[string]eval.Value{},
	}
	s.context = from.Context(x.run, t.ID,
		eval.Keyword{Name: "xcom_pull", Value: eval.Func("xcom_pull", s.pull)}, eval.Keyword{Name: "xcom_push", Value: eval.Func("xcom_push", s.push)},
		eval.Keyword{Name: "try_number", Value: eval.Int(ti.Try)}, eval.Keyword{Name: "map_index", Value: eval.Int(ti.MapIndex)})
	v, failure := from.In.Apart(func() eval.Value { fn(s); return nil })
	if unknown, ok := v.(*eval.Unknown); ok {
		return "it depends on " + unknown.Origin.Reason
	} else if failure != nil {
		return "it stops at " + failure.Message
	}
	return ""
}

// perform compares a task instance that runs on both sides.
func (x *pipelineRun) perform(ctx context.Context, t *dag.Task, ti *TaskInstance) {
	if copies := x.record.copies[t.ID]; ti == copies[0] && x.mappedGroup(t) == "" && t.Mapped {
		x.compareCount(ctx, t, ti, len(copies))
	} else if x.mappedGroup(t) != "" {
		x.leave(Spot{Kind: Task, Task: x.mappedGroup(t)}, "how often a mapped group runs is taken from Airflow")
	} else if ti == copies[0] && ti.MapIndex != unmapped {
		x.differ(Spot{Kind: Task, Task: t.ID}, "it would run once; Airflow mapped it over %d", len(copies))
	}
	stopped := x.enter(ctx, t, ti, func(s *step) {
		if s.task.Mapped {
			s.expanded = s.expansion()
		}
		s.compareFields()
		s.call()
	})
	if stopped != "" {
		x.leave(Spot{Kind: Field, Task: ti.name()}, "%s", stopped)
	}
	_, decided := x.chose[t.ID]
	if isLeft := slices.ContainsFunc(t.Downstream, func(id string) bool { return x.mightSkip[id] == t.ID }); roleOfStep(t) != ordinary && !decided && !isLeft && ti.State == dag.Success {
		x.takeDecision(t, cmp.Or(stopped, "a "+t.Kind()+" is not evaluated"))
	}
}

func (x *pipelineRun) compareCount(ctx context.Context, t *dag.Task, ti *TaskInstance, recorded int) {
	at, count := Spot{Kind: Task, Task: t.ID}, 1
	stopped := x.enter(ctx, t, ti, func(s *step) {
		for _, column := range s.columns() {
			count *= len(column.items)
			s.doubt = cmp.Or(s.doubt, column.doubt)
		}
		if count == recorded {
			x.Agreed++
		} else {
			x.differUnless(s.doubt, at, "it would be mapped over %d; Airflow mapped it over %d", count, recorded)
		}
	})
	if stopped != "" {
		x.leave(at, "how often it runs is not known: %s", stopped)
	}
}

// compareFields goes by the fields that Airflow rendered.
func (s *step) compareFields() {
	if len(s.ti.Fields) == 0 && !s.ti.isEmpty() && slices.ContainsFunc(s.task.Arguments, func(a dag.Argument) bool { rendered, _ := s.operator.Templated(a.Name); return rendered }) {
		s.leave(Spot{Kind: Field, Task: s.ti.name()}, "Airflow has no rendered fields for it")
	}
	for _, name := range slices.Sorted(maps.Keys(s.ti.Fields)) {
		at, recorded := Spot{Field, s.ti.name(), name}, s.ti.Fields[name]
		if name == "bash_command" && s.task.Decorator == "task.bash" {
			continue // its function returns that
		}
		switch ours := s.field(name); {
		case isBlank(recorded) && (ours == nil || isFalse(s.in, ours)):
		case ours != nil:
			s.compare(at, ours, runcontext.FromJSON(s.in, string(recorded)))
		case s.operator.Class != nil && len(s.operator.Own) == 0 && !s.x.bridged[s.task.ID] && strings.ContainsRune("[{", rune(recorded[0])):
			s.unequal(at, nil, runcontext.FromJSON(s.in, string(recorded))) // no default is a list or a dict with something in it
		default:
			s.leave(at, "the flow leaves it to its default")
		}
	}
}

func isFalse(in *eval.Interp, v eval.Value) bool {
	truth, doubt := in.Truth(v)
	return !truth && doubt == nil
}

// field returns an argument as the step gets it, or nil.
func (s *step) field(name string) eval.Value {
	if v, done := s.fields[name]; done {
		return v
	}
	v, written := s.source.Argument(s.task.ID, name), s.task.Arguments.Get(name)
	isDecorated := s.task.Decorator != ""
	rendered, sure := s.operator.Templated(name)
	switch {
	case s.task.Mapped && len(s.operator.Own) > 0:
		v = s.in.Unknown("the constructor of a mapped %s", s.task.Operator)
	case s.task.Mapped && !isDecorated && s.expanded.Lookup(name) != nil:
		v = s.expanded.Lookup(name)
	case v == nil || written != nil && written.Via == dag.ViaExpand:
		v = nil
	case rendered:
		v = s.rendered(v)
	case !sure:
		v = s.in.Unknown("whether %s renders %s", s.task.Operator, name)
	}
	if s.task.Mapped && isDecorated && name == "op_kwargs" {
		all := s.in.CopyDict(v)
		s.in.Update(all, &eval.Args{Pos: []eval.Value{s.expanded}})
		v = all
	}
	s.fields[name] = v
	return v
}

// call evaluates the step's function, if it has one whose result Airflow takes as it is.
func (s *step) call() {
	t, role := s.task, roleOfStep(s.task)
	function, isUsers := eval.Plain(s.source.Argument(t.ID, "python_callable")).(*eval.Function)
	isBash := t.Decorator == "task.bash"
	isPython := t.Is("PythonOperator") || strings.Contains(t.Operator, "Python") || role != ordinary || isBash
	context := wholeContext(s.in, s.context)
	s.in.Store(context, "templates_dict", cmp.Or[eval.Value](s.field("templates_dict"), eval.None))
	var o outcome
	switch {
	case t.Arguments.Get("pre_execute") != nil:
		s.leave(Spot{Kind: Branch, Task: s.ti.name()}, "its pre_execute is not evaluated")
		return
	case isUsers && isPython && !t.Sensor && len(s.operator.Own) == 0:
		o = evaluate(s.in, function, s.arguments(function, context), context)
	case role == brancher && len(s.operator.Own) > 0 && t.Is("BaseBranchOperator") && !t.Mapped:
		self, _ := s.source.Task(t.ID).(*eval.Object)
		for _, attribute := range s.operator.Attributes {
			s.in.Store(&self.Attrs, attribute.Name, s.field(attribute.Name))
		}
		o = evaluate(s.in, s.in.Attr(self, "choose_branch"), &eval.Args{Pos: []eval.Value{context}}, context)
	default:
		if s.ti.skippedItself() {
			s.leave(Spot{Kind: Branch, Task: s.ti.name()}, "it skipped itself in Airflow, for a reason that only a run knows")
		}
		return
	}
	if isBash && o.raises == "" {
		if recorded := s.ti.Fields["bash_command"]; recorded == nil || isBlank(recorded) || bytes.Contains(recorded, []byte("DYNAMIC (set during execution)")) {
			s.leave(Spot{Field, s.ti.name(), "bash_command"}, "Airflow did not record it")
		} else {
			s.compare(Spot{Field, s.ti.name(), "bash_command"}, s.rendered(o.value), runcontext.FromJSON(s.in, string(recorded)))
		}
		return
	}
	if s.ending(s.ti, o); o.value == nil || s.ti.State != dag.Success {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(s.pushes)) {
		s.pushed(s.x.record, s.ti, key, s.pushes[key])
	}
	switch {
	case role != ordinary && s.ti.MapIndex == unmapped:
		s.x.decide(s.in, s.x.Task(t.ID), o.value)
	case role != ordinary:
		s.x.takeDecision(s.x.Task(t.ID), "it is mapped")
	case t.Arguments.Get("do_xcom_push") == nil:
		s.pushed(s.x.record, s.ti, returnValue, o.value)
	}
}

// arguments are op_args, op_kwargs, and the keys of the context that the function takes.
func (s *step) arguments(function *eval.Function, context *eval.Dict) *eval.Args {
	a := &eval.Args{}
	if given := s.field("op_args"); s.in.Given(given) {
		a.Pos, a.MorePos = s.in.Items(given)
	}
	if given := s.field("op_kwargs"); s.in.Given(given) {
		s.in.Update(context, &eval.Args{Pos: []eval.Value{given}})
	}
	return offered(s.in, function, a, context)
}
