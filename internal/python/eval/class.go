package eval

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// A Class is a user's class or a native one. Python's protocols work through
// special methods in both: __init__, __call__, __rshift__, __rrshift__,
// __enter__, __getitem__, __iter__, __getattr__, __setattr__, __eq__ and so on.
type Class struct {
	Name, Module string
	Bases        []*Class
	// MRO is the order of look-up, starting with the class itself.
	MRO []*Class
	// Native is for the host's own data about a native class.
	Native any
	// Open says that the class has more attributes than are modelled, so that a
	// missing one is an Unknown and no AttributeError. NewClass sets it.
	Open bool
	// ChecksAbstract marks ABCMeta, and a native class that has it as its metaclass.
	ChecksAbstract bool
	// Foreign is set on the stand-in for a base class that is not known.
	Foreign *Unknown
	// Meta is the metaclass, if that is not type. Subclasses inherit it.
	Meta *Class
	// Library is set on a class that library code defines, which has no Node.
	Library bool
	// Node and Place are the definition of a user's class.
	Node  *syntax.ClassDef
	Place Place

	members Members // of a native class, which never changes
	attrs   *Dict   // of a user's class
	// usualAttrs is how many attributes the last instance of a user's class was given, which the next gets room for.
	usualAttrs int
}

// Members are the attributes of a native class: Methods, Funcs, Getters,
// ClassMethods and constants. A "__new__" is a Func that gets the class first.
type Members map[string]Value

// NewClass returns a native class, which users' classes may extend. Once its
// fields are set it may be shared between interpreters, if its members may.
func NewClass(dottedName string, members Members, bases ...*Class) *Class {
	if len(bases) == 0 {
		bases = []*Class{core().object}
	}
	c := newNativeClass(dottedName, members, bases...)
	c.Open = true
	return c
}

func newNativeClass(dottedName string, members Members, bases ...*Class) *Class {
	c := &Class{Name: dottedName, Module: "builtins", Bases: bases, members: members}
	if dot := strings.LastIndexByte(dottedName, '.'); dot >= 0 {
		c.Module, c.Name = dottedName[:dot], dottedName[dot+1:]
	}
	if !c.linearize() {
		// A host's generated hierarchy may leave out the classes that made it consistent.
		c.MRO = []*Class{c}
		for _, base := range bases {
			c.MRO = append(slices.DeleteFunc(c.MRO, base.Extends), base.MRO...)
		}
	}
	return c
}

// linearize sets the MRO by the C3 rule, and reports whether there is one.
func (c *Class) linearize() bool {
	c.MRO = []*Class{c}
	if len(c.Bases) == 1 {
		c.MRO = append(c.MRO, c.Bases[0].MRO...)
		return true
	}
	var lists [][]*Class
	for _, base := range c.Bases {
		lists = append(lists, base.MRO)
	}
	lists = append(lists, c.Bases)
	for {
		lists = slices.DeleteFunc(lists, func(l []*Class) bool { return len(l) == 0 })
		if len(lists) == 0 {
			return true
		}
		next := slices.IndexFunc(lists, func(candidate []*Class) bool {
			return !slices.ContainsFunc(lists, func(l []*Class) bool { return slices.Contains(l[1:], candidate[0]) })
		})
		if next < 0 {
			return false
		}
		head := lists[next][0]
		c.MRO = append(c.MRO, head)
		for i, l := range lists {
			if l[0] == head {
				lists[i] = l[1:]
			}
		}
	}
}

// Extends reports whether c is base or a subclass of it.
func (c *Class) Extends(base *Class) bool { return slices.Contains(c.MRO, base) }

// IsNative reports whether the class is written in Go.
func (c *Class) IsNative() bool { return c.attrs == nil }

// Attrs returns the namespace of a user's class, and nil for a native one.
func (c *Class) Attrs() *Dict { return c.attrs }

// Own returns an attribute that the class itself defines, unbound, or nil.
func (c *Class) Own(name string) Value {
	if c.attrs != nil {
		return c.attrs.Lookup(name)
	}
	return c.members[name]
}

// Lookup returns an attribute of the class or a base, unbound, and the class
// that defines it; or nil.
func (c *Class) Lookup(name string) (Value, *Class) {
	for _, k := range c.MRO {
		if v := k.Own(name); v != nil {
			return v, k
		}
	}
	return nil, nil
}

// Names lists the attributes of the class and its bases, sorted.
func (c *Class) Names() (names []string) {
	for _, k := range c.MRO {
		names = slices.AppendSeq(names, maps.Keys(k.members))
		if k.attrs != nil {
			for i := range k.attrs.entries {
				names = append(names, k.attrs.entries[i].hash)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// An Object is an instance of a Class.
type Object struct {
	Class *Class
	// Attrs is the instance's __dict__.
	Attrs Dict
	// Native is the payload of a native class, usually set by its __init__.
	// In a subclass of str, int, tuple, list, dict or set it is that Value.
	Native any
}

// NewObject returns an instance without calling __init__.
func (in *Interp) NewObject(class *Class, native any) *Object {
	in.Spend(objectSize)
	return &Object{Class: class, Native: native, Attrs: Dict{born: in.epoch}}
}

// Payload returns the Native of an Object, marked or not, if it is a T.
func Payload[T any](v Value) (payload T, ok bool) {
	if o, isObject := Plain(v).(*Object); isObject {
		payload, ok = o.Native.(T)
	}
	return payload, ok
}

// underlying returns the built-in value inside an instance of a subclass of a
// built-in type, and any other value as it is.
func underlying(v Value) Value {
	if o, ok := v.(*Object); ok {
		if inner, ok := o.Native.(Value); ok {
			return inner
		}
	}
	return v
}
