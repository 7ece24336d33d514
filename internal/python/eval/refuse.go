package eval

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// This file holds what CPython refuses although the value is within reach: code may catch the error.

// checkBound raises UnboundLocalError for a local of the running function that has no value yet.
func (in *Interp) checkBound(name string) {
	fn := in.frame.function
	if fn == nil || !slices.Contains(in.localsOf(fn), name) {
		return
	}
	for s := in.frame.scope; s != nil && s != fn.closure; s = s.parent {
		if s.vars.find(name) != nil {
			return
		}
	}
	in.Raise("UnboundLocalError", "cannot access local variable '%s' where it is not associated with a value", name)
}

func (in *Interp) localsOf(fn *Function) []string {
	if def, ok := fn.Node.(*syntax.FunctionDef); ok && fn.locals == nil {
		if in.Files == nil {
			fn.locals = assignedIn(def)
		} else if known, ok := in.Files.locals.Load(def); ok {
			fn.locals = known.([]string)
		} else {
			fn.locals = assignedIn(def)
			in.Files.locals.Store(def, fn.locals)
		}
	}
	return fn.locals
}

// assignedIn lists the names that a function's body makes local. It is never nil.
func assignedIn(def *syntax.FunctionDef) []string {
	names, outer := []string{}, []string(nil)
	imported := func(aliases []*syntax.Alias) {
		for _, alias := range aliases {
			top, _, _ := strings.Cut(alias.Name, ".")
			names = append(names, cmp.Or(alias.AsName, top))
		}
	}
	inspectScope(def.Body, func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.Name:
			if n.Ctx != syntax.Load {
				names = append(names, n.ID)
			}
		case *syntax.FunctionDef:
			names = append(names, n.Name)
		case *syntax.ClassDef:
			names = append(names, n.Name)
		case *syntax.Import:
			imported(n.Names)
		case *syntax.ImportFrom:
			imported(n.Names)
		case *syntax.Global:
			outer = append(outer, n.Names...)
		case *syntax.Nonlocal:
			outer = append(outer, n.Names...)
		}
	})
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(outer, name) })
}

// Abstract is abc.abstractmethod.
func (in *Interp) Abstract(method Value) Value {
	if fn, ok := Plain(method).(*Function); ok {
		fn.abstract, in.anyAbstract = true, true
	}
	return method
}

// checkConcrete raises TypeError for a class of ABCMeta's that still has an abstract method.
func (in *Interp) checkConcrete(c *Class) {
	if !in.anyAbstract || !slices.ContainsFunc(c.MRO, func(k *Class) bool { return k.ChecksAbstract || k.Meta != nil && k.Meta.ChecksAbstract }) {
		return
	}
	for _, k := range c.MRO {
		if k.IsNative() {
			if k.Open {
				return // it may implement what comes after it
			}
			continue
		}
		for i := range k.attrs.entries {
			e := &k.attrs.entries[i]
			if _, owner := in.classLookup(c.MRO, e.hash); isAbstractMethod(e.value) && owner == k {
				in.Raise("TypeError", "Can't instantiate abstract class %s without an implementation for abstract method '%s'", c.Name, e.hash)
			}
		}
	}
}

func isAbstractMethod(v Value) bool {
	switch v := v.(type) {
	case *Function:
		return v.abstract
	case *Property:
		return isAbstractMethod(v.Get)
	case *ClassMethod:
		return isAbstractMethod(v.Func)
	case *staticMethod:
		return isAbstractMethod(v.fn)
	}
	return false
}

// checkSlot raises AttributeError for a name that the __slots__ of a class and of all its bases leave out.
func (in *Interp) checkSlot(c *Class, name string) {
	for _, k := range c.MRO[:len(c.MRO)-1] {
		var slots []Value
		switch declared := k.Own("__slots__").(type) {
		case *Tuple:
			slots = declared.Items
		case *List:
			if slots = declared.items; declared.rest != nil {
				return
			}
		case Str:
			slots = []Value{declared}
		default:
			return
		}
		for _, slot := range slots {
			if text, known := slot.(Str); !known || text == "__dict__" || (&scope{class: k.Name}).mangle(string(text)) == name {
				return
			}
		}
	}
	if len(c.MRO) > 1 {
		in.Raise("AttributeError", "'%s' object has no attribute '%s'", c.Name, name)
	}
}
