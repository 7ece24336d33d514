package eval

import (
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// Call calls any value with positional arguments.
func (in *Interp) Call(fn Value, pos ...Value) Value {
	return in.call(fn, nil, &Args{Pos: pos, Place: in.Here()})
}

// CallArgs calls any value. It ignores a.Self, so a native may pass its own Args on.
func (in *Interp) CallArgs(fn Value, a *Args) Value {
	own := *a
	own.Self = nil
	if own.Place.File == nil {
		own.Place = in.Here()
	}
	return in.call(fn, nil, &own)
}

func (in *Interp) evalCall(e *syntax.Call, discarded bool) Value {
	fn := in.eval(e.Func)
	a := &Args{Place: in.place(e), Node: e, discarded: discarded, inLibrary: in.frame.inLibrary()}
	a.Pos, a.MorePos = in.evalItems(e.Args)
	if len(e.Keywords) > 0 {
		a.Keywords = make([]Keyword, 0, len(e.Keywords))
	}
	spread := false
	for _, k := range e.Keywords {
		v, written := in.evalTraced(k.Value)
		if k.Name == "" {
			in.frame.at, spread = k.Span, true
			in.spreadKeywords(a, v, in.place(k.Value))
		} else if spread {
			in.addKeyword(a, Keyword{k.Name, v, in.place(k.Value), written})
		} else {
			a.Keywords = append(a.Keywords, Keyword{k.Name, v, in.place(k.Value), written})
		}
	}
	in.frame.at = e.Span
	if in.Hooks.Calling != nil {
		in.Hooks.Calling(in, fn, a)
	}
	return in.call(fn, nil, a)
}

func (in *Interp) spreadKeywords(a *Args, mapping Value, place Place) {
	d, plain := mapping.(*Dict)
	if !plain {
		d = in.CopyDict(mapping)
	}
	in.Work(len(d.entries) + len(d.entries)*len(d.entries)/64)
	a.Keywords = slices.Grow(a.Keywords, len(d.entries))
	for _, e := range d.entries {
		if strings.HasPrefix(e.hash, "\x00") {
			in.Raise("TypeError", "keywords must be strings")
		}
		if e.written.File == nil {
			e.written = place
		}
		k := Keyword{e.hash, e.value, place, e.written}
		if a.inLibrary {
			k.Place = e.written
		}
		in.addKeyword(a, k)
	}
	rest := d.rest
	if rest != nil && a.MoreKeywords != nil {
		rest = rest.derive(a.MoreKeywords)
	}
	if rest != nil {
		a.MoreKeywords = rest
	}
}

func (in *Interp) addKeyword(a *Args, k Keyword) {
	switch earlier := a.Keyword(k.Name); {
	case earlier == nil:
		a.Keywords = append(a.Keywords, k)
	case mayBeAbsent(earlier.Value):
		*earlier = k
	case !mayBeAbsent(k.Value):
		in.Raise("TypeError", "got multiple values for keyword argument '%s'", k.Name)
	}
}

// call calls fn, with self before the arguments unless it is nil. It may set a.Self.
func (in *Interp) call(fn, self Value, a *Args) Value {
	switch fn := fn.(type) {
	case *Function:
		return in.callFunction(fn, self, a)
	case *Builtin:
		return in.callBuiltin(fn, self, a)
	case *BoundMethod:
		return in.call(fn.Func, fn.Self, prepend(self, a))
	case *Class:
		a = prepend(self, a)
		if method := in.special(fn, "__call__"); method != nil {
			return in.call(method, fn, a)
		}
		return in.instantiate(fn, a)
	case *Marked:
		return in.under(fn.Origin, func() Value { return in.call(fn.Value, self, a) })
	case *Unknown:
		return in.callUnknown(fn, prepend(self, a))
	case *staticMethod:
		return in.call(fn.fn, nil, a)
	case *Object:
		if method := in.special(fn, "__call__"); method != nil {
			in.descend()
			defer func() { in.nesting-- }()
			return in.call(in.bindTo(method, fn, fn.Class), nil, prepend(self, a))
		}
		if u := in.unmodelled(fn, fn.Class, "__call__"); u != nil {
			return in.callUnknown(u, prepend(self, a))
		}
	}
	in.Raise("TypeError", "'%s' object is not callable", typeName(fn))
	return nil
}

func prepend(self Value, a *Args) *Args {
	if self == nil {
		return a
	}
	longer := *a
	longer.Pos = append([]Value{self}, a.Pos...)
	return &longer
}

func (in *Interp) callBuiltin(fn *Builtin, self Value, a *Args) Value {
	in.descend()
	if !fn.method {
		a = prepend(self, a)
	} else if self == nil {
		shorter := *a
		self = in.Need(a, 0, "")
		if len(a.Pos) > 0 {
			shorter.Pos = a.Pos[1:]
		}
		a = &shorter
	}
	var mark *Origin
	if fn.method {
		a.Self, mark = unmark(self)
	}
	v, why := in.attempt(func() Value { in.Rely(mark); return fn.Fn(in, a) })
	in.nesting--
	if why == nil {
		return v
	}
	if fn.mutates {
		in.Forget(self, why.derive(a.Values()...).Origin)
		in.holdIn(self, why.derive(a.Values()...))
	}
	if in.Hooks.GaveUp != nil {
		in.Hooks.GaveUp(in, fn, a, why)
	}
	result := in.failed(why, append(a.Values(), self)...)
	if fn.textual {
		result.Class = core().str
	}
	return result
}

func (in *Interp) newFunction(name string, node syntax.Node, params *syntax.Arguments, generator bool) *Function {
	in.Spend(objectSize)
	fr := in.frame
	fn := &Function{Name: name, Node: node, Params: params, Module: fr.module, file: fr.file, closure: fr.scope.enclosing(), generator: generator}
	named := namedParams(params)
	for i, p := range named {
		if p.Default != nil {
			if fn.defaults == nil {
				fn.defaults = make([]Value, len(named))
			}
			fn.defaults[i] = in.eval(p.Default)
		}
	}
	return fn
}

func namedParams(params *syntax.Arguments) []*syntax.Arg {
	if len(params.PosOnly) == 0 && len(params.KwOnly) == 0 {
		return params.Args
	}
	return slices.Concat(params.PosOnly, params.Args, params.KwOnly)
}

// activation is what one call allocates, in one piece.
type activation struct {
	frame
	scope scope
	vars  Dict
}

func (in *Interp) callFunction(fn *Function, self Value, a *Args) Value {
	in.Work(2)
	act := &activation{frame: frame{function: fn, module: fn.Module, file: fn.file, at: fn.Node.Range()}}
	act.vars.born = in.epoch
	act.scope = scope{vars: &act.vars, parent: fn.closure, class: fn.closure.class}
	fr := &act.frame
	fr.scope = &act.scope
	if fn.wrapper == nil {
		in.bindParams(fn, &act.vars, self, a)
	} else if in.Catch("TypeError", func() { in.bindParams(fn, &act.vars, self, a) }) {
		in.callPerhaps(fn.wrapper.Origin, fn, &Args{MorePos: fn.wrapper, MoreKeywords: fn.wrapper, Place: a.Place})
		return in.callBlindly(fn.wrapper, a)
	}
	if def, ok := fn.Node.(*syntax.FunctionDef); ok && def.Async && !in.EagerAsync && !in.speculative {
		coroutine := in.Unknown("the coroutine %s()", fn.Name)
		coroutine.Holds = append(a.Values(), fn)
		return coroutine
	}
	if fn.generator {
		return in.newGenerator(fr, func() Value { return in.runBody(fn) })
	}
	if in.uncertain != nil {
		// Recursion that an unknown would end has no end here.
		const deepest = 2
		if fn.running >= deepest && in.forks > fn.forks {
			return in.callBlindly(&Unknown{Origin: in.uncertain}, a)
		}
		forks := fn.forks
		if in.forks > forks {
			fn.running++
			fn.forks = in.forks
			defer func() { fn.running, fn.forks = fn.running-1, forks }()
		}
	}
	taint := in.taint
	in.taint = nil
	in.push(fr)
	result := in.runBody(fn)
	in.pop()
	in.taint = taint
	return result
}

func (in *Interp) runBody(fn *Function) Value {
	def, ok := fn.Node.(*syntax.FunctionDef)
	if !ok {
		return in.eval(fn.Node.(*syntax.Lambda).Body)
	}
	if in.block(def.Body)&flowNext != 0 || in.frame.result == nil {
		in.setResult(None)
	}
	return in.frame.result
}

func (in *Interp) bindParams(fn *Function, vars *Dict, self Value, a *Args) {
	params := fn.Params
	named := namedParams(params)
	positional := len(params.PosOnly) + len(params.Args)
	room := len(named) + 2 // for * and **
	if def, ok := fn.Node.(*syntax.FunctionDef); ok {
		room += countNames(def.Body)
	}
	vars.entries = make([]entry, len(named), room)
	slots := vars.entries
	for i, p := range named {
		slots[i].hash = p.Name
	}
	pos, shift := a.Pos, 0
	if self != nil && positional > 0 {
		slots[0].value, shift = self, 1
	} else if self != nil {
		pos = append([]Value{self}, pos...)
	}
	taken := min(len(pos), positional-shift)
	for i, v := range pos[:taken] {
		slots[i+shift].value, slots[i+shift].written = v, a.PosPlace(i)
	}
	if params.VarArg != nil {
		vars.entries = append(vars.entries, entry{hash: params.VarArg.Name, value: tupleOf(pos[taken:], a.MorePos)})
	} else if taken < len(pos) {
		in.Raise("TypeError", "%s() takes %d positional arguments but %d were given", fn.Name, positional, len(pos)+shift)
	}
	var extra *Dict
	if params.KwArg != nil {
		extra = in.NewDict()
		extra.rest, extra.entries = a.MoreKeywords, make([]entry, 0, len(a.Keywords))
		vars.entries = append(vars.entries, entry{hash: params.KwArg.Name, value: extra})
	}
	for _, k := range a.Keywords {
		i := slices.IndexFunc(named, func(p *syntax.Arg) bool { return p.Name == k.Name })
		switch {
		case i >= len(params.PosOnly) && slots[i].value == nil:
			slots[i].value, slots[i].written = k.Value, k.Written
			if mayBeAbsent(k.Value) {
				slots[i].value = k.Value.(*Unknown).derive(fn.Default(k.Name))
			}
		case i < len(params.PosOnly) && extra != nil:
			extra.entries = append(extra.entries, entry{hash: k.Name, value: k.Value, written: k.Written})
		case mayBeAbsent(k.Value):
		case i >= len(params.PosOnly):
			in.Raise("TypeError", "%s() got multiple values for argument '%s'", fn.Name, k.Name)
		default:
			in.Raise("TypeError", "%s() got an unexpected keyword argument '%s'", fn.Name, k.Name)
		}
	}
	for i, p := range named {
		switch {
		case slots[i].value != nil:
		case a.MorePos != nil && i < positional:
			slots[i].value = a.MorePos.derive(fn.Default(p.Name))
		case a.MoreKeywords != nil:
			slots[i].value = a.MoreKeywords.derive(fn.Default(p.Name))
		case p.Default != nil && fn.Module.library:
			slots[i].value = fn.defaults[i]
		case p.Default != nil:
			slots[i].value, slots[i].written = fn.defaults[i], Place{fn.file, p.Default.Range()}
		default:
			in.Raise("TypeError", "%s() missing a required argument: '%s'", fn.Name, p.Name)
		}
	}
}
