package stdlib

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/eval"
)

func abcModule() eval.Members {
	base, meta := closed("abc.ABC", nil), closed("abc.ABCMeta", nil, eval.BuiltinClass("type"))
	base.ChecksAbstract, meta.ChecksAbstract = true, true
	return functions("abc", natives{"abstractmethod": func(in *interp, a *args) value { return in.Abstract(in.Need(a, 0, "funcobj")) }},
		eval.Members{"ABC": base, "ABCMeta": meta, "abstractproperty": eval.BuiltinClass("property")})
}

// abstractModule is collections.abc, whose classes take the built-in types that fit them.
func abstractModule() eval.Members { return abstractClasses() }

var abstractClasses = sync.OnceValue(func() eval.Members {
	const sized = "list tuple str bytes range dict set frozenset dict_keys dict_values dict_items"
	meta := closed("abc.ABCMeta", methods("ABCMeta", natives{"__instancecheck__": func(in *interp, a *args) value {
		abstract, own := class(in, a.Self), eval.ClassOf(in.Known(in.Need(a, 0, "")))
		fitting, _ := abstract.Native.(string)
		if own.Extends(abstract) || slices.ContainsFunc(own.MRO, func(c *eval.Class) bool {
			return c.Module == "builtins" && slices.Contains(strings.Fields(fitting), c.Name)
		}) {
			return eval.True
		}
		if abstract.Name == "Callable" {
			return in.Call(eval.LookupBuiltin("callable"), a.Pos[0])
		} else if abstract.Name == "Iterable" && own.Module != "builtins" {
			method, _ := own.Lookup("__iter__")
			return eval.Bool(method != nil)
		}
		return eval.False
	}}), eval.BuiltinClass("type"))
	members := eval.Members{}
	for name, fitting := range map[string]string{
		"Sequence": "list tuple str bytes range", "MutableSequence": "list", "Mapping": "dict", "MutableMapping": "dict", "Set": "set frozenset dict_keys",
		"Collection": sized, "Iterable": sized + " generator", "Iterator": "generator", "Generator": "generator", "Callable": "",
	} {
		c := eval.NewClass("collections.abc."+name, nil)
		c.Native, c.Meta, members[name] = fitting, meta, c
	}
	return members
})

// typingModule has what changes how code runs. The names that only annotate stay unknown.
func typingModule() eval.Members {
	members := functions("typing", all("overload final override no_type_check runtime_checkable", identity), functions("typing", natives{
		"cast":    func(in *interp, a *args) value { return in.Need(a, 1, "val") },
		"NewType": func(*interp, *args) value { return eval.Func("NewType", identity) },
	}), eval.Members{
		"TYPE_CHECKING": eval.False, "Generic": closed("typing.Generic", nil), "Protocol": protocolClass(),
		"NamedTuple": namedTupleClass(), "TypedDict": typedDictClass(),
	})
	maps.Copy(members, abstractClasses())
	for _, name := range []string{"List", "Dict", "Tuple", "Set", "FrozenSet", "Type"} {
		members[name] = eval.BuiltinClass(strings.ToLower(name))
	}
	return members
}

func protocolClass() *eval.Class {
	protocol := closed("typing.Protocol", nil)
	protocol.Meta = closed("typing._ProtocolMeta", methods("Protocol", natives{"__instancecheck__": func(in *interp, a *args) value {
		c := class(in, a.Self)
		extends := eval.ClassOf(in.Known(in.Need(a, 0, ""))).Extends(c)
		if !extends && slices.Contains(c.Bases, protocol) {
			unsupported(in, "a test against a protocol")
		}
		return eval.Bool(extends)
	}}), eval.BuiltinClass("type"))
	return protocol
}

func namedTupleClass() *eval.Class {
	return closed("typing.NamedTuple", methods("NamedTuple", natives{
		"__new__": func(in *interp, a *args) value {
			names := in.Map(in.Iter(in.Need(a, 2, "")), func(field value) value { return in.Item(field, eval.Int(0)) })
			return namedtuple(in, &args{Pos: []value{in.Need(a, 1, ""), names}})
		},
	}, classMethods("NamedTuple", natives{"__init_subclass__": func(in *interp, a *args) value {
		c := class(in, a.Self)
		if inherited, _ := c.Lookup("_fields"); inherited != nil {
			return nil
		}
		var fields []string
		defaults := map[string]value{}
		for _, e := range annotations(c) {
			name := in.Str(e.Key)
			fields, defaults[name] = append(fields, name), c.Own(name)
		}
		makeNamedTuple(in, c, fields, defaults)
		return nil
	}})), eval.BuiltinClass("tuple"))
}

func typedDictClass() *eval.Class {
	return closed("typing.TypedDict", methods("TypedDict", natives{"__new__": func(in *interp, a *args) value {
		c, a := constructing(in, a)
		if c.IsNative() {
			return in.NewUserClass(text(in, a, 0, ""), []value{c}, in.NewDict())
		}
		return in.CallArgs(eval.BuiltinClass("dict"), a)
	}}), eval.BuiltinClass("dict"))
}
