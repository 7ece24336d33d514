package eval

import (
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// ClassOf returns type(v), or nil for an Unknown of unknown type.
func ClassOf(v Value) *Class {
	c := core()
	switch v := Plain(v).(type) {
	case *Object:
		return v.Class
	case *Unknown:
		return v.Class
	case Str:
		return c.str
	case Int:
		return c.int
	case Bool:
		return c.bool
	case Float:
		return c.float
	case Bytes:
		return c.bytes
	case *List:
		if v.view != "" {
			return c.hidden[v.view]
		}
		return c.list
	case *Dict:
		return c.dict
	case *Tuple:
		return c.tuple
	case *Set:
		if v.frozen {
			return c.frozenset
		}
		return c.set
	case *Class:
		if meta := v.meta(); meta != nil {
			return meta
		}
		return c.typ
	}
	return c.hidden[hiddenClassName(Plain(v))]
}

func hiddenClassName(v Value) string {
	switch v := v.(type) {
	case Singleton:
		return [...]string{None: "NoneType", Ellipsis: "ellipsis", NotImplemented: "NotImplementedType"}[v]
	case Range:
		return "range"
	case *Slice:
		return "slice"
	case *Function:
		return "function"
	case *Builtin:
		return "builtin_function_or_method"
	case *BoundMethod:
		return "method"
	case *Module:
		return "module"
	case *Iterator:
		return "generator"
	case *Property:
		return "property"
	case *ClassMethod:
		return "classmethod"
	case *staticMethod:
		return "staticmethod"
	}
	return "super"
}

func typeName(v Value) string {
	if class := ClassOf(v); class != nil {
		return class.Name
	}
	return "unknown"
}

func (c *Class) meta() *Class {
	for _, base := range c.MRO {
		if base.Meta != nil {
			return base.Meta
		}
	}
	return nil
}

func (in *Interp) defineClass(s *syntax.ClassDef) Value {
	fr := in.frame
	bases, open := in.evalItems(s.Bases)
	if open != nil {
		bases = append(bases, open)
	}
	options := &Args{Place: in.place(s)}
	var meta Value
	for _, k := range s.Keywords {
		switch v := in.eval(k.Value); k.Name {
		case "metaclass":
			meta = Plain(v)
		case "":
			in.spreadKeywords(options, v, in.place(k))
		default:
			options.Keywords = append(options.Keywords, Keyword{Name: k.Name, Value: v, Place: in.place(k.Value)})
		}
	}

	outer := fr.scope
	cell := in.newScope(outer.enclosing(), functionScope)
	cell.class = s.Name
	for _, param := range s.TypeParams {
		in.Store(cell.vars, param.Name, in.Unknown("a type parameter"))
	}
	body := in.newScope(cell, classScope)
	body.vars.Grow(countNames(s.Body) + 3)
	in.Store(body.vars, "__module__", Str(fr.module.Name))
	in.Store(body.vars, "__doc__", docstring(s.Body))
	fr.scope = body
	in.block(s.Body)
	fr.scope, fr.at = outer, s.Span

	// The class may be made by a metaclass, but must be known to its methods first.
	pending := in.pendingClass
	in.pendingClass = &classStatement{s, cell.vars, fr.inLibrary()}
	defer func() { in.pendingClass = pending }()
	for _, base := range bases {
		if class, ok := Plain(base).(*Class); ok && meta == nil && class.meta() != nil {
			meta = class.meta()
		}
	}
	metaclass, ok := meta.(*Class)
	if !ok {
		metaclass = core().typ
	}
	options.Pos = []Value{Str(s.Name), NewTuple(bases...), body.vars}
	return in.instantiate(metaclass, options)
}

// classStatement is the statement for which type.__new__ is about to be called.
type classStatement struct {
	node    *syntax.ClassDef
	cell    *Dict
	library bool
}

// NewUserClass is type(name, bases, attrs).
func (in *Interp) NewUserClass(name string, bases []Value, attrs *Dict) *Class {
	return in.newUserClass(core().typ, name, bases, attrs, &Args{})
}

func (in *Interp) newUserClass(meta *Class, name string, bases []Value, attrs *Dict, options *Args) *Class {
	c := &Class{Name: name, attrs: attrs, Place: in.Here()}
	if in.frame.module != nil {
		c.Module = in.frame.module.Name
	}
	if meta != core().typ {
		c.Meta = meta
	}
	for _, base := range bases {
		if class := in.baseClass(base); !slices.Contains(c.Bases, class) {
			c.Bases = append(c.Bases, class)
			in.Work(len(class.MRO) * len(bases) * len(bases))
		}
	}
	if len(c.Bases) == 0 {
		c.Bases = []*Class{core().object}
	}
	if !c.linearize() {
		in.Raise("TypeError", "Cannot create a consistent method resolution order (MRO) for %s", name)
	}
	if s := in.pendingClass; s != nil && s.node.Name == name {
		if in.pendingClass, c.Library = nil, s.library; !s.library {
			c.Node = s.node
		}
		in.Store(s.cell, "__class__", c)
	}
	for _, base := range c.Bases {
		in.subclasses = append(in.subclasses, [2]*Class{base, c})
	}
	for _, name := range []string{"__init_subclass__", "__class_getitem__"} {
		if fn, ok := attrs.Lookup(name).(*Function); ok {
			attrs.put(entry{hash: name, value: &ClassMethod{fn}})
		}
	}
	var descriptors []entry // listed first, as they may change the class
	for _, e := range attrs.entries {
		if in.special(e.value, "__set_name__") != nil {
			descriptors = append(descriptors, e)
		}
	}
	for _, e := range descriptors {
		if setName := in.special(e.value, "__set_name__"); setName != nil {
			in.callSpecial(setName, e.value, c, e.keyValue())
		}
	}
	if hook, owner := in.classLookup(c.MRO[1:], "__init_subclass__"); owner != core().object {
		in.call(in.bindTo(hook, nil, c), nil, &Args{Keywords: options.Keywords, Place: in.Here()})
	}
	return c
}

func (in *Interp) baseClass(base Value) *Class {
	switch base := Plain(base).(type) {
	case *Class:
		return base
	case *Unknown:
		if in.Hooks.Base != nil {
			if class := in.Hooks.Base(in, base); class != nil {
				return class
			}
		}
		return in.foreignClass(base, core().object)
	}
	return in.foreignClass(in.Unknown("a base class that is no class"), core().object)
}

func (in *Interp) instantiate(c *Class, a *Args) Value {
	in.checkConcrete(c)
	var v Value
	if create, owner := in.classLookup(c.MRO, "__new__"); owner == core().object {
		v = in.NewObject(c, nil)
	} else {
		v = in.call(in.bindTo(create, nil, c), nil, prepend(c, a))
	}
	self := Plain(v)
	switch self.(type) {
	case *Object, *Class:
	default:
		return v
	}
	class := ClassOf(self)
	if !class.Extends(c) {
		return v
	}
	if object, ok := self.(*Object); ok && !class.IsNative() {
		object.Attrs.Grow(class.usualAttrs)
		defer func() { class.usualAttrs = object.Attrs.Len() }()
	}
	switch initialize, owner := in.classLookup(class.MRO, "__init__"); {
	case owner == core().object && foreignBase(class) != nil:
		in.callUnknown(in.unmodelled(self, class, "__init__"), a)
	case owner != core().object:
		switch initialize.(type) {
		case *Function, *Builtin:
			in.call(initialize, self, a)
		default:
			in.call(in.bindTo(initialize, self, class), nil, a)
		}
	}
	return v
}

// IsInstance is isinstance(v, class). It gives up where it cannot tell.
func (in *Interp) IsInstance(v, class Value) bool {
	if c, ok := in.read(class).(*Class); ok {
		if c == core().object {
			return true
		}
		if check := in.special(c, "__instancecheck__"); check != nil {
			return in.Bool(in.callSpecial(check, c, v))
		}
	}
	if options, ok := in.read(class).(*Tuple); ok {
		return in.anyOf(options.Items, func(option Value) bool { return in.IsInstance(v, option) })
	}
	own := ClassOf(in.read(v))
	if own == nil {
		if c, ok := in.read(class).(*Class); ok && v.(*Unknown).notNone && (!c.IsNative() || !c.Open && c != core().dict) {
			return false
		}
		in.Known(v)
	}
	return in.isSubclass(own, class)
}

func (in *Interp) isSubclass(c *Class, of Value) bool {
	switch of := in.read(of).(type) {
	case *Tuple:
		return in.anyOf(of.Items, func(option Value) bool { return in.isSubclass(c, option) })
	case *Class:
		if c.Extends(of) {
			return true
		}
		if base := foreignBase(c); base != nil && of.IsNative() && of.Open {
			in.GiveUp(base.Foreign)
		}
	case *Unknown:
		if slices.ContainsFunc(c.MRO, func(base *Class) bool { return base.Foreign != nil && base.Foreign.Name == of.Name }) && of.Name != "" {
			return true
		}
		// A library's own class has no instance that the library did not make.
		if c.open() || !of.isConstructor() || isAbstract(of.Name) {
			in.GiveUp(of)
		}
	case Singleton:
		return c == ClassOf(of)
	default:
		in.GiveUp(in.Unknown("a test against a type that is not modelled"))
	}
	return false
}

// isAbstract reports a class from a module whose classes take instances by their shape.
func isAbstract(dotted string) bool {
	module, _, _ := strings.Cut(dotted, ".")
	return slices.Contains([]string{"typing", "typing_extensions", "collections", "numbers", "types", "os", "io", "six", "contextlib"}, module)
}

// anyOf reports whether test holds for an item. It gives up only if none surely does.
func (in *Interp) anyOf(items []Value, test func(Value) bool) bool {
	var doubt *Unknown
	in.descend()
	for _, item := range items {
		in.Work(1)
		holds, why := in.attempt(func() Value { return Bool(test(item)) })
		if why != nil {
			doubt = why
		} else if in.read(holds) == Value(True) {
			in.nesting--
			return true
		}
	}
	in.nesting--
	if doubt != nil {
		in.GiveUp(doubt)
	}
	return false
}
