package stdlib

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// fieldsAttr holds a dataclass's fields by name. Each is an object with the arguments of field() as attributes.
const fieldsAttr = "__dataclass_fields__"

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// annotations returns the annotated names of a class body, each with its annotation's text.
func annotations(c *eval.Class) []eval.Entry {
	d, ok := c.Own("__annotations__").(*eval.Dict)
	if !ok {
		return nil
	}
	list := d.Entries()
	for i, e := range list {
		if list[i].Value = eval.Str(""); eval.OriginOf(e.Value) != nil {
			list[i].Value = eval.Str(eval.OriginOf(e.Value).Place.Text())
		}
	}
	return list
}

type dataclasses struct {
	field *eval.Class
	// attrs selects that library's ways, and explicit takes only calls of field() for fields.
	attrs, explicit bool
}

func newDataclasses() dataclasses {
	return dataclasses{field: eval.NewClass("dataclasses.Field", methods("Field", natives{
		"__init__": func(in *interp, a *args) value { in.Update(&object(in, a.Self).Attrs, a); return nil },
	}))}
}

func dataclassesModule() eval.Members {
	d := newDataclasses()
	return functions("dataclasses", natives{
		"dataclass": d.decorator, "fields": listFields, "asdict": fieldsAsDict, "replace": replaceFields,
		"is_dataclass": func(in *interp, a *args) value {
			return eval.Bool(fieldNames(in, in.Known(in.Need(a, 0, "obj")), "") != nil)
		},
	}, eval.Members{"field": d.field, "Field": d.field})
}

// decorator takes a class, or else options and then a class.
func (d dataclasses) decorator(in *interp, options *args) value {
	decorate := func(in *interp, a *args) value { return d.decorate(in, class(in, in.Need(a, 0, "")), options) }
	if len(options.Pos) == 0 {
		return eval.Func("dataclass", decorate)
	}
	return decorate(in, options)
}

func listFields(in *interp, a *args) value {
	return eval.NewTuple(in.All(callMethod(in, in.Attr(in.Need(a, 0, "obj"), fieldsAttr), "values"))...)
}

func fieldsAsDict(in *interp, a *args) value {
	in.Only(a, "obj")
	return asDict(in, in.Need(a, 0, "obj"))
}

func replaceFields(in *interp, a *args) value {
	original := in.Known(in.Need(a, 0, ""))
	if a.MoreKeywords != nil {
		in.GiveUp(a.MoreKeywords)
	}
	changed := args{Keywords: slices.Clone(a.Keywords)}
	for _, name := range fieldNames(in, original, "init") {
		if a.Keyword(name) == nil {
			changed.Keywords = append(changed.Keywords, eval.Keyword{Name: name, Value: in.Attr(original, name)})
		}
	}
	return in.CallArgs(eval.ClassOf(original), &changed)
}

// fieldNames lists the fields of a dataclass or an instance for which an option is not false, or returns nil.
func fieldNames(in *interp, v value, option string) []string {
	c, isClass := eval.Plain(v).(*eval.Class)
	if !isClass {
		c = eval.ClassOf(v)
	}
	table, _ := c.Lookup(fieldsAttr)
	if table == nil {
		return nil
	}
	names := []string{}
	for _, e := range entries(in, table) {
		if setting := object(in, e.Value).Attrs.Lookup(option); setting == nil || in.Bool(setting) {
			names = append(names, in.Str(e.Key))
		}
	}
	return names
}

func asDict(in *interp, v value) (converted value) {
	in.Nested(func() {
		switch x := eval.Plain(v).(type) {
		case *eval.Object:
			names := fieldNames(in, x, "")
			if converted = x; names != nil {
				d := in.NewDict()
				for _, name := range names {
					in.Store(d, name, asDict(in, in.Attr(x, name)))
				}
				converted = d
			}
		case *eval.List, *eval.Tuple:
			converted = in.Call(eval.ClassOf(x), in.Map(in.Iter(x), func(item value) value { return asDict(in, item) }))
		case *eval.Dict:
			d := in.CopyDict(x)
			for _, e := range d.Entries() {
				in.SetItem(d, e.Key, asDict(in, e.Value))
			}
			converted = d
		default:
			converted = x
		}
	})
	return eval.Mark(converted, eval.OriginOf(v))
}

// collectFields sets the table of fields of c, from its bases and its annotations.
func (d dataclasses) collectFields(in *interp, c *eval.Class, keywordOnly value) *eval.Dict {
	table := in.NewDict()
	for _, base := range slices.Backward(c.MRO[1:]) {
		if inherited := base.Own(fieldsAttr); inherited != nil {
			in.Update(table, &args{Pos: []value{inherited}})
		}
	}
	declared := d.declared(c)
	table.Grow(len(declared))
	for _, e := range declared {
		name, annotation := in.Str(e.Key), in.Str(e.Value)
		if strings.Contains(annotation, "ClassVar") {
			continue
		} else if strings.HasSuffix(annotation, "KW_ONLY") {
			keywordOnly = eval.True
			continue
		}
		given, _ := c.Lookup(name)
		if d.attrs {
			// attrs takes no default from a base, and moves a field that is declared again to the end.
			given = c.Own(name)
			in.Store(table, name, nil)
		}
		field, ok := given.(*eval.Object)
		if ok && field.Class == d.field {
			in.SetAttr(c, name, field.Attrs.Lookup("default"))
		} else {
			field = in.NewObject(d.field, nil)
			field.Attrs.Grow(4)
			in.Store(&field.Attrs, "default", given)
		}
		in.Store(&field.Attrs, "name", e.Key)
		in.Store(&field.Attrs, "annotation", e.Value)
		if field.Attrs.Lookup("kw_only") == nil {
			in.Store(&field.Attrs, "kw_only", keywordOnly)
		}
		in.Store(table, name, field)
	}
	in.SetAttr(c, fieldsAttr, table)
	return table
}

// fieldDefault returns the value of a field that was given no argument, or nil.
func fieldDefault(in *interp, field *eval.Dict) value {
	if factory := field.Lookup("default_factory"); factory != nil {
		return in.Call(factory)
	}
	return field.Lookup("default")
}

func (d dataclasses) decorate(in *interp, c *eval.Class, options *args) value {
	if c.IsNative() {
		unsupported(in, "a library's class made into a dataclass")
	}
	table := d.collectFields(in, c, options.Or(-1, "kw_only", eval.False)).Entries()
	named := fieldNames(in, c, "init")
	if d.attrs && slices.ContainsFunc(named, func(name string) bool { return strings.HasPrefix(name, "_") }) {
		unsupported(in, "a private field of an attrs class")
	}
	keywordOnly := fieldNames(in, c, "kw_only")
	positional := slices.DeleteFunc(slices.Clone(named), func(name string) bool { return slices.Contains(keywordOnly, name) })
	compared := func(in *interp, v value) value {
		var values []value
		for _, name := range fieldNames(in, c, "compare") {
			values = append(values, in.Attr(v, name))
		}
		return eval.NewTuple(values...)
	}
	comparison := func(op syntax.Op) eval.NativeFunc {
		return func(in *interp, a *args) value {
			other := in.Known(in.Need(a, 0, ""))
			if eval.ClassOf(other) != eval.ClassOf(a.Self) {
				return eval.NotImplemented
			}
			return in.Binary(op, compared(in, a.Self), compared(in, other))
		}
	}
	fns := natives{"__repr__": func(in *interp, a *args) value { return describeFields(in, a.Self, fieldNames(in, c, "repr")) }}
	if in.Bool(options.Or(-1, "init", eval.True)) {
		fns["__init__"] = func(in *interp, a *args) value {
			initialise(in, c, object(in, a.Self), table, bindFields(in, c.Name, positional, named, a))
			return nil
		}
	}
	members := eval.Members{"__match_args__": eval.NewTuple(in.All(in.Strings(positional))...)}
	if in.Bool(options.Or(-1, "eq", eval.True)) {
		fns["__eq__"] = comparison(syntax.Eq)
		if d.attrs || in.Bool(options.Get(-1, "frozen")) || in.Bool(options.Get(-1, "unsafe_hash")) {
			fns["__hash__"] = func(in *interp, a *args) value { return compared(in, a.Self) }
		} else {
			members["__hash__"] = eval.None
		}
	}
	if in.Bool(options.Get(-1, "order")) {
		fns["__lt__"], fns["__le__"] = comparison(syntax.Lt), comparison(syntax.LtE)
	}
	if in.Bool(options.Get(-1, "frozen")) && !d.attrs {
		fns["__setattr__"] = func(in *interp, a *args) value {
			if name := text(in, a, 0, ""); eval.ClassOf(a.Self) == c || slices.Contains(fieldNames(in, c, ""), name) {
				in.Raise("AttributeError", "cannot assign to field '%s'", name)
			}
			in.Store(&object(in, a.Self).Attrs, text(in, a, 0, ""), in.Need(a, 1, ""))
			return nil
		}
	}
	install(in, c, methods(c.Name, fns, members), false)
	return c
}

func initialise(in *interp, c *eval.Class, self *eval.Object, table []eval.Entry, bound map[string]value) {
	var initOnly []value
	self.Attrs.Grow(len(table))
	for _, e := range table {
		name, field := in.Str(e.Key), &object(in, e.Value).Attrs
		v, isParam := bound[name]
		if v == nil {
			v = fieldDefault(in, field)
		}
		if v == nil && isParam {
			in.Raise("TypeError", "%s() missing a required argument: '%s'", c.Name, name)
		}
		if convert := field.Lookup("converter"); convert != nil && v != nil {
			v = in.Call(convert, v)
		}
		if strings.Contains(in.Str(field.Lookup("annotation")), "InitVar") {
			initOnly = append(initOnly, v)
		} else {
			in.Store(&self.Attrs, name, v)
		}
	}
	for _, name := range []string{"__post_init__", "__attrs_post_init__"} {
		if hook, _ := c.Lookup(name); hook != nil {
			callMethod(in, self, name, initOnly...)
		}
	}
}
