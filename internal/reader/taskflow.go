package reader

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
)

// A decoratorSet is the object named task. That of dag.task carries its DAG in args.
type decoratorSet struct{ args keywords }

// A taskFunction is a function under @task: Airflow's _TaskDecorator.
type taskFunction struct {
	function        eval.Value
	decorator       string // "task", "task.bash" ...
	class           *eval.Class
	args, partial   keywords
	more            *eval.Unknown
	setup, teardown bool
	marks           keywords // those of @teardown(...)
}

func newDecoratorSetClass() *eval.Class {
	// run_if and skip_if add a pre_execute hook and change nothing else.
	condition := func(name string) *eval.Builtin {
		return method(func(_ *decoratorSet, s *session, a *eval.Args) eval.Value {
			return function(name, func(s *session, b *eval.Args) eval.Value {
				if f, ok := eval.Payload[*taskFunction](b.Get(0, "")); ok {
					f.args = f.args.with(eval.Keyword{Name: "pre_execute", Value: s.in.Unknown("the condition of task.%s", name), Place: a.Place})
				}
				return b.Get(0, "")
			})
		})
	}
	return newClass("airflow.sdk.TaskDecoratorCollection", eval.Members{
		"run_if":  condition("run_if"),
		"skip_if": condition("skip_if"),
		"__call__": method(func(set *decoratorSet, s *session, a *eval.Args) eval.Value {
			return set.decorate(s, "python", a)
		}),
		"__getattr__": method(func(set *decoratorSet, s *session, a *eval.Args) eval.Value {
			kind, _ := text(a.Get(0, ""))
			if strings.HasPrefix(kind, "__") {
				s.in.Raise("AttributeError", "task has no attribute '%s'", kind)
			}
			return function("task."+kind, func(s *session, a *eval.Args) eval.Value { return set.decorate(s, kind, a) })
		}),
	})
}

func (set *decoratorSet) decorate(s *session, kind string, a *eval.Args) eval.Value {
	decorator := strings.TrimSuffix("task."+kind, ".python")
	class := s.decoratorClass(kind)
	if class == nil {
		class = s.unlistedOperator("airflow.decorators.<@" + strings.ReplaceAll(decorator, ".", " ") + ">")
	}
	return s.taskDecorator(&taskFunction{decorator: decorator, class: class, args: set.args.with(a.Keywords...), more: a.MoreKeywords}, a)
}

func (l *library) decoratorClass(kind string) *eval.Class {
	if c := l.catalogued("@" + kind); c != nil {
		return l.operatorClass(c)
	}
	return nil
}

// taskDecoratorFactory lets users make decorators for their own operators.
func taskDecoratorFactory(s *session, a *eval.Args) eval.Value {
	class, ok := eval.Plain(a.Get(-1, "decorated_operator_class")).(*eval.Class)
	if !ok || !class.Extends(s.baseOperator) {
		return s.in.Foreign("airflow.decorators.task_decorator_factory()")
	}
	return s.taskDecorator(&taskFunction{decorator: "task", class: class, args: a.Keywords, more: a.MoreKeywords}, a)
}

// taskDecorator applies the settings in proto to the function that a gives, or returns a decorator that will.
func (s *session) taskDecorator(proto *taskFunction, a *eval.Args) eval.Value {
	proto.args = slices.DeleteFunc(slices.Clone(proto.args), func(k eval.Keyword) bool {
		return k.Name == "python_callable" || k.Name == "decorated_operator_class"
	})
	wrap := func(s *session, fn eval.Value) eval.Value {
		if _, isText := text(fn); isText {
			s.in.Raise("TypeError", "@%s takes no positional argument; give the id as task_id=", proto.decorator)
		}
		f := *proto
		if f.function = fn; f.args.find("task_id") == nil {
			id := s.functionName(fn)
			if f.more != nil {
				id = f.more
			}
			f.args = f.args.with(eval.Keyword{Name: "task_id", Value: id})
		}
		return f.object(s)
	}
	if fn := a.Or(0, "", keywords(a.Keywords).get("python_callable")); given(fn) {
		return wrap(s, fn)
	}
	return function(proto.decorator, func(s *session, b *eval.Args) eval.Value {
		return wrap(s, s.in.Need(b, 0, "python_callable"))
	})
}

// functionName is fn.__name__. A library's function is taken to have the name that it is imported by.
func (s *session) functionName(fn eval.Value) eval.Value {
	if u, ok := fn.(*eval.Unknown); ok && u.Name != "" && !strings.Contains(u.Name, "(") {
		return eval.Str(lastPart(u.Name))
	}
	return s.in.Attr(fn, "__name__")
}

func (f *taskFunction) object(s *session) eval.Value { return s.in.NewObject(s.taskFunction, f) }

// arguments returns the keywords for the operator of one call.
func (f *taskFunction) arguments(s *session, a *eval.Args, opKwargs eval.Value) keywords {
	at := eval.Keyword{Place: a.Place, Written: a.Place}
	argument := func(name string, v eval.Value) eval.Keyword {
		at.Name, at.Value = name, v
		return at
	}
	own := append(make(keywords, 0, 4), argument("python_callable", f.function), argument("op_kwargs", opKwargs))
	if f.teardown {
		own = append(own, argument("trigger_rule", eval.Str(dag.AllDoneSetupSuccess)))
	}
	return f.args.with(own...)
}

// withDefaults returns a call's keywords, and the default_args that are named like other parameters of the function.
func (f *taskFunction) withDefaults(s *session, a *eval.Args) keywords {
	params, passed := parameters(s.unwrap(f.function)), keywords(a.Keywords)
	if len(params) <= len(a.Pos) {
		return passed
	}
	defaults := s.placement(&task{}, f.args).defaults
	for _, p := range params[len(a.Pos):] {
		if k := defaults.find(p.Name); k != nil && passed.find(p.Name) == nil {
			passed = passed.with(*k)
		}
	}
	return passed
}

func (f *taskFunction) call(s *session, a *eval.Args) eval.Value {
	var opKwargs eval.Value = s.dictOf(f.withDefaults(s, a))
	if a.MoreKeywords != nil {
		// The known keywords make their edges whatever the rest holds.
		s.in.Call(s.in.Attr(opKwargs, "update"), a.MoreKeywords)
	}
	opArgs := s.in.NewOpenList(slices.Clone(a.Pos), a.MorePos)
	args := append(f.arguments(s, a, opKwargs), eval.Keyword{Name: "op_args", Value: opArgs, Place: a.Place, Written: a.Place})

	object := s.in.NewObject(f.class, nil)
	t := s.newTask(object, f.class, args)
	object.Native, t.decorator = t, f.decorator
	s.in.CallArgs(s.in.Attr(object, "__init__"), &eval.Args{Keywords: args, MoreKeywords: f.more, Place: a.Place})
	if a.MoreKeywords != nil {
		t.follow(s, "op_kwargs", eval.NewTuple(a.Values()...), templated)
	}
	return f.made(s, t)
}

func (f *taskFunction) made(s *session, t *task) eval.Value {
	t.setup, t.teardown = f.setup, f.teardown
	for _, k := range f.marks {
		t.set(k, "")
	}
	if operatorOf(f.class).unlisted {
		s.cannotTell(t.uncertainty(), "the class of a @%s task is not in the catalog", f.decorator)
	}
	return s.outputOf(t, nil)
}

func newTaskFunctionClass() *eval.Class {
	changed := func(change func(f *taskFunction, a *eval.Args)) *eval.Builtin {
		return method(func(f *taskFunction, s *session, a *eval.Args) eval.Value {
			next := *f
			change(&next, a)
			return next.object(s)
		})
	}
	expand := func(byKwargs bool) *eval.Builtin {
		return method(func(f *taskFunction, s *session, a *eval.Args) eval.Value {
			p := partial{class: f.class, args: f.arguments(s, a, s.dictOf(f.partial)), more: f.more, decorator: f.decorator}
			return f.made(s, p.expand(s, expansion(s, a, byKwargs)))
		})
	}
	inner := getter(func(f *taskFunction, _ *session) eval.Value { return f.function })
	return newClass("airflow.sdk.TaskDecorator", eval.Members{
		"__call__":    method((*taskFunction).call),
		"function":    inner,
		"is_setup":    getter(func(f *taskFunction, _ *session) eval.Value { return eval.Bool(f.setup) }),
		"is_teardown": getter(func(f *taskFunction, _ *session) eval.Value { return eval.Bool(f.teardown) }),
		"kwargs": getter(func(f *taskFunction, s *session) eval.Value {
			f.more = s.in.Unknown("the decorator's kwargs, which may have been changed")
			return s.dictOf(f.args)
		}),
		"__wrapped__":   inner,
		"__name__":      getter(func(f *taskFunction, s *session) eval.Value { return s.functionName(f.function) }),
		"expand":        expand(false),
		"expand_kwargs": expand(true),
		"partial": changed(func(f *taskFunction, a *eval.Args) {
			if f.partial = f.partial.with(a.Keywords...); a.MoreKeywords != nil {
				f.partial = f.partial.with(eval.Keyword{Name: "**", Value: a.MoreKeywords})
			}
		}),
		"override": changed(func(f *taskFunction, a *eval.Args) {
			if f.args = f.args.with(a.Keywords...); a.MoreKeywords != nil {
				f.more = a.MoreKeywords
			}
		}),
	})
}

// marking returns @setup or @teardown, which make a plain function a task first.
func marking(name string, mark func(*taskFunction)) *eval.Builtin {
	apply := func(s *session, fn eval.Value, args keywords) eval.Value {
		if _, isTask := eval.Payload[*taskFunction](fn); !isTask {
			fn = (&decoratorSet{}).decorate(s, "python", &eval.Args{Pos: []eval.Value{fn}})
		}
		f, _ := eval.Payload[*taskFunction](fn)
		mark(f)
		f.marks = args
		return fn
	}
	return function(name, func(s *session, a *eval.Args) eval.Value {
		if len(a.Pos) > 0 && given(a.Pos[0]) {
			return apply(s, a.Pos[0], nil)
		}
		return function(name, func(s *session, b *eval.Args) eval.Value { return apply(s, s.in.Need(b, 0, "function"), a.Keywords) })
	})
}
