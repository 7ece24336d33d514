package flow

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// A definition is a task or a flow, with its options.
type definition struct {
	isFlow   bool
	function string
	// body is what is called, and declared the user's function within it.
	body     eval.Value
	declared *eval.Function
	options  map[string]eval.Value
	open     bool // it may have more options than are known
	foreign  bool
	wrapped  bool // by a decorator that cannot be read
	filled   bool // by with_context
	derived  bool // made by with_options
	line     int
}

// define is @task and @flow, with or without arguments.
func (h *host) define(base *definition, a *eval.Args) eval.Value {
	d := base.with(a)
	fn := a.Get(0, "fn")
	if len(a.Pos) == 0 && a.Keyword("fn") == nil {
		return eval.Func("decorator", func(_ *eval.Interp, a *eval.Args) eval.Value { return h.define(d, a) })
	}
	d.body = eval.Plain(fn)
	if method, ok := d.body.(*eval.BoundMethod); ok {
		fn = method.Func
	}
	d.declared = h.unwrap(fn)
	d.filled = h.filled[d.declared]
	switch u, isUnknown := d.body.(*eval.Unknown); {
	case d.declared != nil:
		d.function, h.bodies[d.declared] = d.declared.Name, true
		if isUnknown {
			d.body, d.wrapped = d.declared, true // An unknown decorator is taken to call what it wraps.
		}
	case isUnknown:
		d.function, d.body = lastPart(u.Name), nil
	default:
		d.function, d.body = a.PosPlace(0).Text(), nil
	}
	return h.register(d)
}

// unwrap finds the function that the user wrote, behind their decorators.
func (h *host) unwrap(v eval.Value) (fn *eval.Function) {
	if _, isUnknown := v.(*eval.Unknown); isUnknown {
		eval.Reach(v, func(part eval.Value) bool {
			if f, ok := part.(*eval.Function); ok {
				fn = f
			}
			return fn == nil
		})
		return fn
	}
	for range 10 {
		f, ok := eval.Plain(v).(*eval.Function)
		if !ok {
			break
		}
		fn, v = f, h.in.FindAttr(f, "__wrapped__")
	}
	return fn
}

func (h *host) register(d *definition) eval.Value {
	d.line = h.lineOf(h.in.Route()[max(0, len(h.in.Route())-1):])
	if d.isFlow && !h.active {
		h.flows = append(h.flows, d)
	}
	return h.in.NewObject(h.class.task, d)
}

// with returns a copy that has the call's keywords as options.
func (d *definition) with(a *eval.Args) *definition {
	c := *d
	c.options = map[string]eval.Value{}
	maps.Copy(c.options, d.options)
	for _, k := range a.Keywords {
		c.options[k.Name] = k.Value
	}
	c.open = c.open || a.MoreKeywords != nil
	return &c
}

func (d *definition) has(option string) bool {
	v := eval.Plain(d.options[option])
	return v != nil && v != eval.Value(eval.None)
}

// text is a string option, as far as it is known.
func (d *definition) text(option string) string {
	switch v := eval.Plain(d.options[option]).(type) {
	case eval.Str:
		return string(v)
	case *eval.Unknown:
		return v.Text
	}
	return ""
}

func (d *definition) name() string {
	if name := d.text("name"); name != "" {
		return name
	}
	return d.function
}

func (d *definition) node() *syntax.FunctionDef {
	if d.declared == nil {
		return nil
	}
	def, _ := d.declared.Node.(*syntax.FunctionDef)
	return def
}

// inspect visits the body of the user's function.
func (d *definition) inspect(visit func(syntax.Node)) {
	if def := d.node(); def != nil {
		for _, s := range def.Body {
			syntax.Inspect(s, func(n syntax.Node) bool { visit(n); return true })
		}
	}
}

// startsTasks reports whether a task's own body calls a task or a flow.
func (d *definition) startsTasks() (found bool) {
	d.inspect(func(n syntax.Node) {
		call, ok := n.(*syntax.Call)
		if !ok {
			return
		}
		callee := call.Func
		if attribute, ok := callee.(*syntax.Attribute); ok && isTaskMethod(attribute.Attr) {
			callee = attribute.Value
		}
		if name, ok := callee.(*syntax.Name); ok {
			other, isTask := eval.Payload[*definition](d.declared.Lookup(name.ID))
			found = found || isTask && other.declared != d.declared
		}
	})
	return found
}

func (d *definition) isVoid() bool {
	void := d.node() != nil && !d.node().Generator
	d.inspect(func(n syntax.Node) {
		if r, ok := n.(*syntax.Return); ok && r.Value != nil {
			void = false
		}
	})
	return void
}

// namesItsState reports whether the task may return a state such as Completed(name="Skipped").
func (d *definition) namesItsState() bool {
	return d.declared == nil || strings.Contains(d.declared.Module.Tree.File.Text, "Completed(") && !d.isVoid()
}

// raises lists the exception classes that the task's body names in raise statements.
func (d *definition) raises() (found []*eval.Class) {
	d.inspect(func(n syntax.Node) {
		raise, ok := n.(*syntax.Raise)
		if !ok {
			return
		}
		exception := raise.Exc
		if call, ok := exception.(*syntax.Call); ok {
			exception = call.Func
		}
		if name, ok := exception.(*syntax.Name); ok {
			class, _ := eval.Plain(d.declared.Lookup(name.ID)).(*eval.Class)
			if class == nil && strings.HasSuffix(name.ID, "Error") {
				class = eval.BuiltinClass(name.ID)
			}
			if class != nil && !slices.Contains(found, class) {
				found = append(found, class)
			}
		}
	})
	return found
}

// bind names a call's arguments, and raises as Python would if they do not fit.
func (d *definition) bind(in *eval.Interp, a *eval.Args) map[string]eval.Value {
	bound := map[string]eval.Value{}
	for _, k := range a.Keywords {
		bound[k.Name] = k.Value
	}
	fn := d.declared
	if fn == nil || d.filled || d.body != eval.Value(fn) || a.MorePos != nil || a.MoreKeywords != nil {
		return bound
	}
	positional := slices.Concat(fn.Params.PosOnly, fn.Params.Args)
	named := slices.Concat(positional, fn.Params.KwOnly)
	if len(a.Pos) > len(positional) && fn.Params.VarArg == nil {
		in.Raise("TypeError", "%s() takes %d positional arguments but %d were given", fn.Name, len(positional), len(a.Pos))
	}
	for _, k := range a.Keywords {
		if fn.Params.KwArg == nil && !slices.ContainsFunc(named, func(p *syntax.Arg) bool { return p.Name == k.Name }) {
			in.Raise("TypeError", "%s() got an unexpected keyword argument '%s'", fn.Name, k.Name)
		}
	}
	for i, p := range named {
		switch {
		case i < min(len(a.Pos), len(positional)):
			bound[p.Name] = a.Pos[i]
		case bound[p.Name] != nil:
		case p.Default != nil:
			bound[p.Name] = fn.Default(p.Name)
		default:
			in.Raise("TypeError", "%s() is missing the argument '%s'", fn.Name, p.Name)
		}
	}
	return bound
}
