package eval

import (
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

func reflectionFunctions() map[string]NativeFunc {
	return map[string]NativeFunc{
		"isinstance": func(in *Interp, a *Args) Value { return Bool(in.IsInstance(in.Need(a, 0, ""), in.Need(a, 1, ""))) },
		"issubclass": func(in *Interp, a *Args) Value {
			return Bool(in.isSubclass(receiver[*Class](in, &Args{Self: in.Need(a, 0, "")}), in.Need(a, 1, "")))
		},
		"callable": func(in *Interp, a *Args) Value {
			v := in.Known(in.Need(a, 0, ""))
			if class := ClassOf(v); !in.callable(v) && foreignBase(class) != nil {
				in.GiveUp(foreignBase(class).Foreign)
			}
			return Bool(in.callable(v))
		},
		"getattr": builtinGetattr, "hasattr": builtinHasattr, "setattr": builtinSetattr, "dir": builtinDir,
		"delattr": func(in *Interp, a *Args) Value {
			in.SetAttr(in.Need(a, 0, ""), in.Str(in.Need(a, 1, "")), nil)
			return nil
		},
		"globals": func(in *Interp, _ *Args) Value { return in.frame.module.Globals },
		"locals":  builtinVars, "vars": builtinVars,
		"exec":    func(in *Interp, a *Args) Value { in.evalSource(a, false); return nil },
		"eval":    func(in *Interp, a *Args) Value { return in.evalSource(a, true) },
		"compile": func(in *Interp, a *Args) Value { return in.Need(a, 0, "source") },
		"__import__": func(in *Interp, a *Args) Value {
			name := in.Need(a, 0, "name")
			m := in.ImportNamed(name)
			if top, _, dotted := strings.Cut(in.Str(name), "."); dotted && !in.Bool(a.Get(3, "fromlist")) {
				return in.Import(top)
			}
			return m
		},
	}
}

// ImportNamed is Import for a name that the code computed.
func (in *Interp) ImportNamed(name Value) Value {
	if u, ok := name.(*Unknown); ok {
		in.Lose(u.Origin)
		return u.derive()
	}
	return in.imported(in.Str(name))
}

// optionalAttr returns v.name, or nil. It may be an unknown that may be absent.
func (in *Interp) optionalAttr(a *Args) (attr Value) {
	v, name := in.Need(a, 0, ""), in.Need(a, 1, "")
	if u, ok := name.(*Unknown); ok {
		var candidates Value
		if m, ok := Plain(v).(*Module); ok {
			candidates = m.Globals
		} else if class := ClassOf(v); class != nil && !class.IsNative() {
			methods := in.NewList()
			for _, base := range class.MRO {
				if base.attrs != nil {
					for _, e := range base.attrs.entries {
						if fn, ok := e.value.(*Function); ok && strings.HasPrefix(e.hash, u.prefix) && !isSpecialName(e.hash) {
							methods.items = append(methods.items, &BoundMethod{fn, v})
						}
					}
				}
			}
			candidates = methods
		}
		return perhapsMissing(u.derive(v, candidates))
	}
	in.read(v)
	in.Catch("AttributeError", func() { attr = in.findAttr(v, in.Str(name)) })
	if u, ok := attr.(*Unknown); ok && !u.absent {
		if _, unknown := v.(*Unknown); unknown || u.Name != "" && ClassOf(v) == BuiltinClass("module") {
			maybe := *u
			return perhapsMissing(&maybe)
		}
	}
	return attr
}

func builtinGetattr(in *Interp, a *Args) Value {
	attr, otherwise := in.optionalAttr(a), a.Get(2, "")
	switch {
	case attr == nil && otherwise == nil:
		return in.Attr(a.Pos[0], in.Str(a.Pos[1]))
	case otherwise == nil:
		return present(attr)
	}
	return orDefault(attr, !mayBeAbsent(attr), otherwise)
}

func builtinHasattr(in *Interp, a *Args) Value {
	attr := in.optionalAttr(a)
	switch underlying(Plain(a.Get(0, ""))).(type) {
	case *List, *Tuple, *Dict, *Set, Str:
		if slices.Contains([]Value{Str("__iter__"), Str("__len__"), Str("__contains__")}, a.Get(1, "")) {
			return True
		}
	}
	if mayBeAbsent(attr) {
		return truthValue(false, OriginOf(attr))
	}
	return Bool(attr != nil)
}

func builtinSetattr(in *Interp, a *Args) Value {
	target, name, v := in.Need(a, 0, ""), in.Need(a, 1, ""), in.Need(a, 2, "")
	u, unknown := name.(*Unknown)
	if !unknown {
		in.SetAttr(target, in.Str(name), v)
	} else if d, ok := Plain(in.FindAttr(target, "__dict__")).(*Dict); ok {
		in.dictSet(d, name, v, Place{})
		if ClassOf(target).open() {
			in.storeInUnknown(&Unknown{Origin: u.Origin, Holds: []Value{target}}, "__setattr__", name, v)
		}
	}
	return nil
}

func builtinVars(in *Interp, a *Args) Value {
	if v := a.Get(0, ""); v != nil {
		in.mistrust(v)
		return in.Attr(v, "__dict__")
	}
	if s := in.frame.scope; s.parent == nil || s.kind == classScope {
		return s.vars
	}
	return in.CopyDict(in.frame.scope.vars)
}

func builtinDir(in *Interp, a *Args) Value {
	names := in.setOf(builtinVars(in, a))
	if len(a.Pos) > 0 {
		class, isClass := Plain(a.Pos[0]).(*Class)
		if !isClass {
			class = ClassOf(in.Known(a.Pos[0]))
		}
		if m, ok := Plain(a.Pos[0]).(*Module); class.open() || ok && m.Tree == nil {
			return in.Unknown("the names in a library")
		}
		in.addAll(names, in.Strings(class.Names()).items, nil)
	}
	return in.NewList(in.sorted(in.All(names), &Args{})...)
}

// evalSource is eval or exec. Whatever the code does is placed at the call.
func (in *Interp) evalSource(a *Args, expression bool) Value {
	code := in.Need(a, 0, "")
	if u, ok := code.(*Unknown); ok {
		if !expression {
			in.Lose(u.Origin)
			in.widen(in.frame.module.Globals, u.derive())
		}
		return u.derive()
	}
	text := in.Str(code)
	if expression {
		text = strings.TrimSpace(text)
	}
	in.Work(len(text) / 4)
	outer, file := in.frame, source.NewFile("<string>", text)
	if outer.file != nil { // Blank lines put the code on the line of the call, which is where a reader will look.
		file = source.NewFile(outer.file.Path, strings.Repeat("\n", max(0, in.Here().Line()-1))+text)
	}
	in.Spend(len(file.Text) * valueSize)
	tree, err := syntax.Parse(file)
	if err != nil {
		in.Raise("SyntaxError", "%v", err)
	}
	fr := &frame{module: outer.module, file: file, scope: outer.scope}
	for i := range min(len(a.Pos)-1, 2) {
		if d, ok := in.Known(a.Pos[1+i]).(*Dict); ok && i == 0 {
			fr.scope = &scope{vars: d}
		} else if ok {
			fr.scope = &scope{vars: d, parent: fr.scope}
		}
	}
	in.push(fr)
	var result Value
	if !expression {
		in.block(tree.Body)
	} else if len(tree.Body) == 1 {
		if s, ok := tree.Body[0].(*syntax.ExprStmt); ok {
			result = in.eval(s.Value)
		}
	}
	if in.pop(); expression && result == nil {
		in.Raise("SyntaxError", "invalid syntax")
	}
	return result
}
