package compare

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
)

// maxPaths bounds the ways through one function that decides.
const maxPaths = 64

// A callable is a function of the DAG's.
type callable struct {
	*reader.Function
	tree *syntax.Module
}

func callableOf(read *reader.Result, code *dag.Code) *callable {
	if code == nil {
		return nil
	}
	function := read.Function(code)
	if function == nil || read.Module(function.File) == nil {
		return nil
	}
	return &callable{function, read.Module(function.File)}
}

func (f *callable) code() *flow.Function {
	if f == nil {
		return nil
	}
	code := &flow.Function{Tree: f.tree, Node: f.Node, Outer: map[string]dag.Value{}}
	for _, name := range resolve.Of(f.tree).Free(f.Node) {
		if value, defined := f.Lookup(name.ID); defined {
			code.Outer[name.ID] = value
		}
	}
	return code
}

// sameCode reports whether two functions have one body, and read the same constants and helpers.
func sameCode(a, b *flow.Function) bool {
	if a == nil || b == nil || bodyText(a, constantsOf(a)) != bodyText(b, constantsOf(b)) {
		return false
	}
	for name, want := range a.Outer {
		got := b.Outer[name]
		if want.Code != nil && (got.Code == nil || !slices.Equal(strings.Fields(want.Code.Source), strings.Fields(got.Code.Source))) {
			return false
		}
	}
	return true
}

// constantsOf spells a constant the same whether it is written out or has a name.
func constantsOf(f *flow.Function) func(syntax.Node) (string, syntax.Expr) {
	return func(n syntax.Node) (string, syntax.Expr) {
		value := flow.Unknown()
		if name, ok := n.(*syntax.Name); ok {
			value = f.Outer[name.ID]
		} else if e, ok := n.(syntax.Expr); ok {
			value = literal(e)
		}
		if !flow.IsSpelledOut(value) {
			return "", nil
		}
		return value.String(), nil
	}
}

func bodyText(f *flow.Function, resolve func(syntax.Node) (string, syntax.Expr)) string {
	speller := &flow.Speller{File: f.Tree.File, Resolve: resolve}
	var b strings.Builder
	for _, s := range flow.Statements(f.Node) {
		if r, ok := s.(*syntax.Return); ok && r.Value != nil { // A lambda's has no keyword.
			b.WriteString("return(" + speller.Text(r.Value) + ")")
		} else {
			b.WriteString(speller.Text(s) + ";")
		}
	}
	return b.String()
}

// An ending is how a function that decides comes to its end.
type ending struct {
	// result is True or False if the result is used as a condition, and otherwise what is returned.
	result dag.Value
	// raises is the name of the exception, if there is no result.
	raises string
}

// A path is one way through such a function.
type path struct {
	tests []flow.Test
	ending
}

// allows reports whether no test contradicts the path.
func (p path) allows(tests []flow.Test) bool {
	return !slices.ContainsFunc(tests, func(t flow.Test) bool {
		return slices.ContainsFunc(p.tests, func(own flow.Test) bool { return own.Asks(t) && own.Holds != t.Holds })
	})
}

// A pathFinder follows the if statements of a function. It gives up on a return or raise in any other block.
type pathFinder struct {
	*flow.Function
	asCondition bool
	// input gives the value of a parameter or a part of the context, and its name. Both may be missing.
	input func(syntax.Node) (name string, value dag.Value)

	paths  []path
	gaveUp bool
}

// A progress is a path so far. A variable whose value was not followed is nil in locals.
type progress struct {
	tests  []flow.Test
	locals map[string]syntax.Expr
}

func (f *pathFinder) find() (paths []path, complete bool) {
	if f.Function == nil {
		return nil, false
	}
	f.block(flow.Statements(f.Node), progress{locals: map[string]syntax.Expr{}})
	return f.paths, !f.gaveUp
}

func (f *pathFinder) block(statements []syntax.Stmt, at progress) {
	at.locals = maps.Clone(at.locals)
	for i, s := range statements {
		switch s := s.(type) {
		case *syntax.Return:
			f.result(s.Value, at)
			return
		case *syntax.Raise:
			exception := s.Exc
			if call, ok := exception.(*syntax.Call); ok {
				exception = call.Func
			}
			f.end(at, ending{raises: syntax.LastName(exception) + " "})
			return
		case *syntax.If:
			if leaves, changed := effectsOf(s, at.locals); leaves || len(changed) > 0 {
				rest := statements[i+1:]
				f.test(s.Test, at, func(at progress) { f.block(slices.Concat(s.Body, rest), at) }, func(at progress) { f.block(slices.Concat(s.Else, rest), at) })
				return
			}
		default:
			f.step(s, at)
		}
	}
	f.result(nil, at)
}

func (f *pathFinder) step(s syntax.Stmt, at progress) {
	leaves, changed := effectsOf(s, at.locals)
	assign, isAssign := s.(*syntax.Assign)
	for _, name := range changed {
		// What was worked out from the earlier value would be spelled with the later one.
		earlier, again := at.locals[name]
		if _, wasConstant := earlier.(*syntax.Constant); again && earlier != nil && !wasConstant {
			leaves = true
		}
		at.locals[name] = nil
		if isAssign && len(changed) == 1 && syntax.LastName(assign.Targets[0]) == name && !mentions(assign.Value, name) {
			at.locals[name] = assign.Value
		}
	}
	f.gaveUp = f.gaveUp || leaves
}

func mentions(e syntax.Node, variable string) (found bool) {
	syntax.Inspect(e, func(n syntax.Node) bool {
		name, ok := n.(*syntax.Name)
		found = found || ok && name.ID == variable
		return !found
	})
	return found
}

// effectsOf says whether a statement may end the function, and which variables it may change.
func effectsOf(s syntax.Stmt, locals map[string]syntax.Expr) (leaves bool, changed []string) {
	changes := func(e syntax.Expr) {
		if name, ok := e.(*syntax.Name); ok && locals[name.ID] != nil {
			changed = append(changed, name.ID)
		}
	}
	syntax.Inspect(s, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Return, *syntax.Raise:
			leaves = true
		case *syntax.Name:
			if n.Ctx == syntax.Store {
				changed = append(changed, n.ID)
			}
		case *syntax.Subscript:
			if n.Ctx == syntax.Store {
				changes(n.Value)
			}
		case *syntax.ExprStmt: // as in ids.append(...)
			if call, ok := n.Value.(*syntax.Call); ok {
				if method, ok := call.Func.(*syntax.Attribute); ok {
					changes(method.Value)
				}
			}
		}
		return true
	})
	return leaves, changed
}

func (f *pathFinder) end(at progress, e ending) {
	f.paths = append(f.paths, path{at.tests, e})
	f.gaveUp = f.gaveUp || len(f.paths) > maxPaths
}

func truth(holds bool) dag.Value {
	return dag.Value{Kind: dag.KindBool, Text: map[bool]string{true: "True", false: "False"}[holds]}
}

func (f *pathFinder) result(e syntax.Expr, at progress) {
	if e == nil {
		e = &syntax.Constant{Kind: syntax.None}
	}
	inner, negated := f.speller(at, false).Unwrap(e)
	if choice, ok := inner.(*syntax.IfExp); ok && !negated {
		f.test(choice.Test, at, func(at progress) { f.result(choice.Body, at) }, func(at progress) { f.result(choice.Else, at) })
	} else if f.asCondition {
		f.test(e, at, func(at progress) { f.end(at, ending{result: truth(true)}) }, func(at progress) { f.end(at, ending{result: truth(false)}) })
	} else if negated {
		f.end(at, ending{result: flow.Unknown()})
	} else {
		f.end(at, ending{result: f.constant(inner, at)})
	}
}

func (f *pathFinder) constant(e syntax.Expr, at progress) dag.Value {
	switch e := e.(type) {
	case *syntax.Name:
		if _, isLocal := at.locals[e.ID]; !isLocal && flow.IsSpelledOut(f.Outer[e.ID]) {
			return f.Outer[e.ID]
		}
	case *syntax.Call: // as in Completed(name="Skipped")
		if name, ok := syntax.StringOf(e.Argument(-1, "name")); ok && name == skippedState {
			return dag.Value{Kind: dag.KindObject, Text: skippedState}
		}
	}
	return literal(e)
}

// test goes on both ways from a condition, splitting it at each and and or.
func (f *pathFinder) test(e syntax.Expr, at progress, yes, no func(progress)) {
	if f.gaveUp {
		return
	}
	e, negated := f.speller(at, false).Unwrap(e)
	if negated {
		yes, no = no, yes
	}
	switch e := e.(type) {
	case *syntax.Constant:
		if e.Kind == syntax.True || e.Str != "" || e.Int != 0 || e.Float != 0 {
			yes(at)
		} else {
			no(at)
		}
	case *syntax.BoolOp:
		rest := func(at progress) {
			if len(e.Values) == 2 {
				f.test(e.Values[1], at, yes, no)
			} else {
				f.test(&syntax.BoolOp{Op: e.Op, Values: e.Values[1:]}, at, yes, no)
			}
		}
		if e.Op == syntax.And {
			f.test(e.Values[0], at, rest, no)
		} else {
			f.test(e.Values[0], at, yes, rest)
		}
	default:
		for i, next := range []func(progress){yes, no} {
			test := flow.NewTest(f.speller(at, true), f.speller(at, false), e, i == 0)
			if (path{tests: at.tests}).allows([]flow.Test{test}) {
				next(progress{append(slices.Clip(at.tests), test), at.locals})
			}
		}
	}
}

func (f *pathFinder) speller(at progress, byName bool) *flow.Speller {
	return &flow.Speller{File: f.Tree.File, Resolve: func(n syntax.Node) (string, syntax.Expr) {
		variable, isVariable := n.(*syntax.Name)
		if isVariable {
			if value, isLocal := at.locals[variable.ID]; isLocal && value == nil {
				return flow.Unmatchable(n), nil
			} else if isLocal && byName && isPull(value) {
				return variable.ID, nil // A flow's task would take it as a parameter.
			} else if isLocal {
				return "", value
			}
		}
		switch name, value := f.input(n); {
		case name != "" && (byName || !flow.IsSpelledOut(value) || value.Kind == dag.KindTime):
			return name, nil
		case flow.IsSpelledOut(value):
			return value.String(), nil
		case isVariable && flow.IsSpelledOut(f.Outer[variable.ID]):
			return f.Outer[variable.ID].String(), nil
		}
		return "", nil
	}}
}
