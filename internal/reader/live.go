package reader

import (
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
)

// A Live is a DAG as its file left it, with the interpreter in which more code can use it. Use it beneath In.Try.
type Live struct {
	In      *eval.Interp
	session *session
	graph   *graph
}

// Live returns one of the result's DAGs, if it was read with [Options.Keep].
func (r *Result) Live(d *dag.DAG) *Live { return r.live[d] }

func (o *outcome) keep(d *dag.DAG, live *Live) {
	if !live.session.opts.Keep {
		return
	}
	if o.live == nil {
		o.live = map[*dag.DAG]*Live{}
	}
	o.live[d] = live
}

// DAG returns the DAG's object.
func (l *Live) DAG() eval.Value { return l.graph.object }

// Setting returns an argument of the DAG, or nil if it surely has none of this name.
func (l *Live) Setting(name string) eval.Value {
	if v := l.graph.args.get(name); v != nil {
		return v
	}
	return l.graph.args.get("**")
}

// Task returns a task's object.
func (l *Live) Task(id string) eval.Value { return l.graph.getTask(l.session, eval.Str(id)) }

// Params returns the dicts of defaults that make up a task's params, the weakest first.
func (l *Live) Params(id string) []eval.Value {
	given := []eval.Value{l.Setting("params"), nil, nil}
	if defaults, ok := eval.Plain(l.graph.object.Attrs.Lookup("default_args")).(*eval.Dict); ok {
		given[1] = defaults.Lookup("params")
	}
	if t := l.graph.byID[id]; t != nil {
		given[2] = t.value("params")
	}
	for i, params := range given {
		given[i] = l.session.resolvedParams(params)
	}
	return given
}

// Global returns a variable of the DAG's file, or nil.
func (l *Live) Global(name string) eval.Value { return l.session.module.Globals.Lookup(name) }

// Argument returns an attribute that a task's own constructor set, or else the argument of that name, or nil.
func (l *Live) Argument(id, name string) eval.Value {
	t := l.graph.byID[id]
	if t == nil {
		return nil
	}
	if v := t.object.Attrs.Lookup(name); v != nil {
		return v
	}
	return t.value(name)
}

// Export gives a value as plain data, in which a task's output and a DAG's param can be told.
func (l *Live) Export(v eval.Value) dag.Value { return newExporter(l.session).value(v) }
