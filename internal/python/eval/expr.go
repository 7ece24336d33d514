package eval

import "dagwright/internal/python/syntax"

func (in *Interp) eval(e syntax.Expr) Value {
	switch e := e.(type) {
	case *syntax.Constant:
		return in.constant(e)
	case *syntax.Name:
		v, _ := in.evalName(e)
		return v
	}
	in.descend()
	v := in.evalCompound(e)
	in.nesting--
	return v
}

// evalTraced also returns the expression that gave the value.
func (in *Interp) evalTraced(e syntax.Expr) (Value, Place) {
	name, ok := e.(*syntax.Name)
	if !ok {
		return in.eval(e), in.place(e)
	}
	v, written := in.evalName(name)
	if written.File == nil {
		written = in.place(e)
	}
	return v, written
}

func (in *Interp) evalName(e *syntax.Name) (Value, Place) {
	in.frame.at = e.Span
	in.checkBound(e)
	v, written := in.lookup(e.ID)
	if v == nil {
		in.Raise("NameError", "name '%s' is not defined", e.ID)
	}
	return v, written
}

func (in *Interp) constant(e *syntax.Constant) Value {
	switch e.Kind {
	case syntax.Str:
		return Str(e.Str)
	case syntax.Int:
		return Int(e.Int)
	case syntax.True:
		return True
	case syntax.False:
		return False
	case syntax.None:
		return None
	case syntax.Float:
		return Float(e.Float)
	case syntax.Bytes:
		return Bytes(e.Str)
	case syntax.Ellipsis:
		return Ellipsis
	}
	in.frame.at = e.Span
	return in.Unknown("a complex number or an integer of more than 64 bits")
}

func (in *Interp) evalCompound(e syntax.Expr) Value {
	fr := in.frame
	switch e := e.(type) {
	case *syntax.Call:
		return in.evalCall(e, false)
	case *syntax.Attribute:
		v := in.eval(e.Value)
		fr.at = e.Span
		return in.Attr(v, fr.scope.mangle(e.Attr))
	case *syntax.BinOp:
		left, right := in.eval(e.Left), in.eval(e.Right)
		fr.at = e.Span
		return in.Binary(e.Op, left, right)
	case *syntax.Subscript:
		v, key := in.eval(e.Value), in.eval(e.Slice)
		fr.at = e.Span
		return in.Item(v, key)
	case *syntax.JoinedStr:
		return in.evalFString(e)
	case *syntax.Dict:
		return in.evalDict(e)
	case *syntax.List:
		return in.evalList(e.Elts)
	case *syntax.Tuple:
		return tupleOf(in.evalItems(e.Elts))
	case *syntax.Set:
		s := in.NewSet()
		items, rest := in.evalItems(e.Elts)
		in.addAll(s, items, rest)
		return s
	case *syntax.Compare:
		return in.evalCompare(in.eval(e.Left), e, 0)
	case *syntax.BoolOp:
		return in.shortCircuit(e.Op, in.eval(e.Values[0]), e.Values[0], e.Values[1:])
	case *syntax.UnaryOp:
		v := in.eval(e.Operand)
		fr.at = e.Span
		return in.unary(e.Op, v)
	case *syntax.IfExp:
		return in.evalConditional(e)
	case *syntax.Lambda:
		return in.newFunction("<lambda>", e, e.Args, e.Generator)
	case *syntax.Slice:
		return &Slice{in.evalOrNone(e.Lower), in.evalOrNone(e.Upper), in.evalOrNone(e.Step)}
	}
	return in.evalRare(e)
}

func (in *Interp) evalRare(e syntax.Expr) Value {
	fr := in.frame
	switch e := e.(type) {
	case *syntax.ListComp:
		l := in.NewList()
		return in.collect(l, e.Generators, func() { in.extend(l, []Value{in.eval(e.Elt)}, nil) })
	case *syntax.SetComp:
		s := in.NewSet()
		return in.collect(s, e.Generators, func() { in.addAll(s, []Value{in.eval(e.Elt)}, nil) })
	case *syntax.DictComp:
		d := in.NewDict()
		return in.collect(d, e.Generators, func() { in.dictSet(d, in.eval(e.Key), in.eval(e.Value), in.place(e.Value)) })
	case *syntax.GeneratorExp:
		return in.evalGenerator(e)
	case *syntax.NamedExpr:
		v, written := in.evalTraced(e.Value)
		inner := fr.scope
		for fr.scope.kind == comprehensionScope {
			fr.scope = fr.scope.parent
		}
		in.bind(e.Target.ID, v, written)
		fr.scope = inner
		return v
	case *syntax.Await:
		return in.eval(e.Value)
	case *syntax.Yield:
		return in.yield(in.evalOrNone(e.Value))
	case *syntax.YieldFrom:
		return in.yieldFrom(in.iterExpr(e.Value))
	}
	fr.at = e.Range()
	return in.Unknown("an expression that is not modelled")
}

func (in *Interp) evalOrNone(e syntax.Expr) Value {
	if e == nil {
		return None
	}
	return in.eval(e)
}

// evalItems evaluates the elements of a display, spreading those with a star.
func (in *Interp) evalItems(elements []syntax.Expr) (items []Value, rest *Unknown) {
	if len(elements) == 0 {
		return nil, nil
	}
	l := List{items: make([]Value, 0, len(elements)), born: in.epoch}
	for _, e := range elements {
		var more []Value
		var open *Unknown
		if starred, ok := e.(*syntax.Starred); ok {
			v := in.eval(starred.Value)
			in.frame.at = starred.Span
			more, open = in.orderedItems(v)
		} else if v := in.eval(e); l.rest == nil {
			l.items = append(l.items, v)
			continue
		} else {
			more = []Value{v}
		}
		l.items, l.rest = appendItems(l.items, l.rest, more, open)
	}
	in.Spend(len(l.items) * valueSize)
	return l.items, l.rest
}

func (in *Interp) evalList(elements []syntax.Expr) Value {
	return in.NewOpenList(in.evalItems(elements))
}

// tupleOf returns a tuple, or an unknown one if its length is not known.
func tupleOf(items []Value, rest *Unknown) Value {
	if rest != nil {
		u := rest.derive(items...)
		u.Class = core().tuple
		return u
	}
	return &Tuple{items}
}

func (in *Interp) evalDict(e *syntax.Dict) Value {
	d := in.NewDict()
	d.entries = make([]entry, 0, len(e.Keys))
	for i, keyExpr := range e.Keys {
		if keyExpr == nil {
			from := in.eval(e.Values[i])
			in.frame.at = e.Values[i].Range()
			in.dictUpdate(d, from)
			continue
		}
		key := in.eval(keyExpr)
		v, written := in.evalTraced(e.Values[i])
		in.dictSet(d, key, v, written)
	}
	return d
}

func (in *Interp) evalConditional(e *syntax.IfExp) Value {
	truth, doubt := in.test(in.eval(e.Test), e.Test)
	if unknowable(doubt) {
		return in.choose(doubt, func() Value { return in.eval(e.Body) }, func() Value { return in.eval(e.Else) })
	}
	taken, skipped := e.Body, e.Else
	if !truth {
		taken, skipped = skipped, taken
	}
	if doubt == nil {
		return in.eval(taken)
	}
	in.skipExpr(doubt, skipped)
	return in.under(doubt, func() Value { return in.eval(taken) })
}

// under computes a value because of an assumption.
func (in *Interp) under(why *Origin, compute func() Value) Value {
	outer := in.assumed
	in.assumed = why
	v := compute()
	in.assumed = outer
	return Mark(v, why)
}

// shortCircuit evaluates "left and ..." or "left or ...".
func (in *Interp) shortCircuit(op syntax.Op, left Value, node syntax.Node, rest []syntax.Expr) Value {
	if len(rest) == 0 {
		return left
	}
	stopsOn := op == syntax.Or
	truth, doubt := in.test(left, node)
	right := func() Value { return in.shortCircuit(op, in.eval(rest[0]), rest[0], rest[1:]) }
	switch {
	case unknowable(doubt):
		return in.choose(doubt, right, func() Value {
			if u, ok := left.(*Unknown); ok && stopsOn {
				chosen := *u
				chosen.truthy = true
				return &chosen
			} else if ok && u.Class == core().bool {
				return False
			}
			return left
		})
	case truth == stopsOn:
		if doubt != nil {
			in.skipExpr(doubt, rest[0])
		}
		if _, decided := left.(*Unknown); decided && in.Hooks.Decide != nil && !surelyTrue(left) {
			return Bool(truth)
		}
		return Mark(left, doubt)
	case doubt != nil:
		return in.under(doubt, right)
	}
	return right()
}

func (in *Interp) evalCompare(left Value, e *syntax.Compare, i int) Value {
	right := in.eval(e.Comparators[i])
	in.frame.at = e.Span
	result := in.Binary(e.Ops[i], left, right)
	if i == len(e.Ops)-1 {
		return result
	}
	more := func() Value { return in.evalCompare(right, e, i+1) }
	truth, doubt := in.Truth(result)
	switch {
	case unknowable(doubt):
		return in.choose(doubt, more, func() Value { return False })
	case !truth:
		return result
	}
	return Mark(more(), doubt)
}

func (in *Interp) evalFString(e *syntax.JoinedStr) Value {
	text := textBuilder{in: in}
	text.text.Grow(e.End - e.Start) // about as long as its source
	for _, part := range e.Values {
		field, ok := part.(*syntax.FormattedValue)
		if !ok {
			text.write(part.(*syntax.Constant).Str)
			continue
		}
		v := in.eval(field.Value)
		var spec Value = Str("")
		if field.FormatSpec != nil {
			spec = in.evalFString(field.FormatSpec)
		}
		in.frame.at = field.Span
		text.add(in.formatField(v, field.Conversion, spec))
	}
	return text.value()
}
