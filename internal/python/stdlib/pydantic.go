package stdlib

import (
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// pydanticTypes model pydantic's classes as far as input that is valid goes.
// Where it would convert a value in a way that is not modelled, the field is unknown.
type pydanticTypes struct {
	dataclasses
	model, settings, validator *eval.Class
}

// A validator is the payload of a method under one of pydantic's decorators.
type validator struct {
	fn     value
	fields []string // nil for the whole model
	before bool
}

// A converter makes a field's value from its input.
type converter func(in *interp, v value) value

var pydantic = sync.OnceValue(func() *pydanticTypes {
	t := &pydanticTypes{dataclasses: newDataclasses(), validator: eval.NewClass("pydantic.Validator", nil)}
	dump := func(in *interp, a *args) value { in.Only(a); return asDict(in, a.Self) }
	validate := func(in *interp, a *args) value { return t.convertTo(class(in, a.Self))(in, in.Need(a, 0, "obj")) }
	t.model = eval.NewClass("pydantic.BaseModel", methods("BaseModel", natives{
		"__init__": filling(t.initialise), "model_dump": dump, "dict": dump, "model_post_init": eval.Nothing,
		"__eq__": func(in *interp, a *args) value {
			other := in.Known(in.Need(a, 0, ""))
			return eval.Bool(eval.ClassOf(other) == eval.ClassOf(a.Self) && in.Equal(asDict(in, a.Self), asDict(in, other)))
		},
	}, classMethods("BaseModel", natives{"__init_subclass__": t.declare, "model_validate": validate, "parse_obj": validate})))
	t.settings = eval.NewClass("pydantic.BaseSettings", nil, t.model)
	return t
})

func pydanticModule() eval.Members {
	t := pydantic()
	decorator := func(wholeModel, beforeByDefault bool) eval.NativeFunc {
		return func(in *interp, options *args) value {
			v := validator{before: beforeByDefault || in.Bool(options.Get(-1, "pre")) || in.Bool(options.Get(-1, "each_item")) || textOr(in, options, -1, "mode", "after") != "after"}
			wrap := func(in *interp, a *args) value {
				v := v
				v.fn = in.Need(a, 0, "")
				return in.NewObject(t.validator, v)
			}
			if wholeModel && len(options.Pos) > 0 {
				return wrap(in, options)
			}
			v.fields = texts(in, eval.NewTuple(options.Pos...))
			return eval.Func("validator", wrap)
		}
	}
	return functions("pydantic", natives{
		"field_validator": decorator(false, false), "validator": decorator(false, true),
		"model_validator": decorator(true, false), "root_validator": decorator(true, true),
		"Field": func(in *interp, a *args) value {
			field := object(in, in.CallArgs(t.field, &args{Keywords: a.Keywords, MoreKeywords: a.MoreKeywords}))
			if given := a.Get(0, "default"); given != value(eval.Ellipsis) {
				in.Store(&field.Attrs, "default", given)
			}
			return field
		},
	}, eval.Members{"BaseModel": t.model, "BaseSettings": t.settings, "ConfigDict": eval.BuiltinClass("dict"), "SettingsConfigDict": eval.BuiltinClass("dict")})
}

// declare reads the fields of a new model, while the names in its annotations are in scope.
func (t *pydanticTypes) declare(in *interp, a *args) value {
	c := class(in, a.Self)
	table := t.collectFields(in, c, eval.True)
	for _, name := range texts(in, table) {
		if name == "model_config" || strings.HasPrefix(name, "_") {
			in.SetItem(table, eval.Str(name), nil)
		}
	}
	if c.Node == nil {
		return nil
	}
	for _, stmt := range c.Node.Body {
		if s, ok := stmt.(*syntax.AnnAssign); ok && s.Simple {
			if field, ok := table.Lookup(s.Target.(*syntax.Name).ID).(*eval.Object); ok {
				field.Native = t.converterFor(in, s.Annotation)
			}
		}
	}
	return nil
}

func keep(_ *interp, v value) value { return v }

func notConverted(in *interp, v value) value {
	u := in.Unknown("a conversion by pydantic that is not modelled")
	if why := eval.OriginOf(v); why != nil && why.Kind != eval.Assumed {
		u.Origin = why
	}
	u.Holds = []value{v}
	in.MayRaise(u.Origin)
	return u
}

func typeNameOf(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		return e.ID
	case *syntax.Attribute:
		return e.Attr
	case *syntax.Constant:
		if e.Kind == syntax.None {
			return "None"
		}
	}
	return ""
}

func (t *pydanticTypes) converterFor(in *interp, annotation syntax.Expr) converter {
	switch e := annotation.(type) {
	case *syntax.BinOp:
		return t.union(in, e.Left, e.Right)
	case *syntax.Subscript:
		params := []syntax.Expr{e.Slice}
		if tuple, ok := e.Slice.(*syntax.Tuple); ok && len(tuple.Elts) > 0 {
			params = tuple.Elts
		}
		switch strings.ToLower(typeNameOf(e.Value)) {
		case "optional", "union":
			return t.union(in, params...)
		case "literal":
			return keep
		case "list", "sequence":
			return convertItems(t.converterFor(in, params[0]))
		case "dict", "mapping":
			return convertValues(t.converterFor(in, params[len(params)-1]))
		}
	case *syntax.Name:
		if c, ok := eval.Plain(in.Lookup(e.ID)).(*eval.Class); ok {
			return t.convertTo(c)
		}
	}
	if typeNameOf(annotation) == "Any" {
		return keep
	}
	return notConverted
}

func (t *pydanticTypes) union(in *interp, options ...syntax.Expr) converter {
	options = slices.DeleteFunc(slices.Clone(options), func(e syntax.Expr) bool { return typeNameOf(e) == "None" })
	if len(options) == 1 {
		return t.converterFor(in, options[0])
	}
	return func(in *interp, v value) value {
		// A value whose very type is an option stays as it is.
		own := eval.ClassOf(v)
		if own != nil && slices.ContainsFunc(options, func(e syntax.Expr) bool { return typeNameOf(e) == own.Name }) {
			return v
		}
		return notConverted(in, v)
	}
}

func convertItems(item converter) converter {
	return func(in *interp, v value) value {
		return in.Call(eval.BuiltinClass("list"), in.Map(in.Iter(v), func(v value) value { return item(in, v) }))
	}
}

func convertValues(item converter) converter {
	return func(in *interp, v value) value {
		d := in.CopyDict(v)
		for _, e := range d.Entries() {
			if _, unknown := e.Value.(*eval.Unknown); !unknown {
				in.SetItem(d, e.Key, item(in, e.Value))
			}
		}
		return d
	}
}

func (t *pydanticTypes) convertTo(c *eval.Class) converter {
	return func(in *interp, v value) value {
		own := eval.ClassOf(v)
		_, mapping := eval.Plain(v).(*eval.Dict)
		switch {
		case own == c || own != nil && own.Extends(c) && c.Module != "builtins":
			return v
		case mapping && c.Extends(t.model):
			call := &args{}
			for _, e := range entries(in, v) {
				call.Keywords = append(call.Keywords, eval.Keyword{Name: in.Str(e.Key), Value: e.Value, Written: e.Written})
			}
			return in.CallArgs(c, call)
		case c.Extends(enums().enum), c == pathClass(), c == eval.BuiltinClass("float"), c == eval.BuiltinClass("int"):
			return in.Call(c, v)
		}
		return notConverted(in, v)
	}
}

// modelOptions reads a model's configuration, and gives up on one that changes values.
func modelOptions(in *interp, c *eval.Class) *eval.Dict {
	const harmless = "extra frozen title arbitrary_types_allowed validate_assignment populate_by_name allow_population_by_field_name allow_mutation " +
		"from_attributes orm_mode env_prefix env_file env_file_encoding case_sensitive use_enum_values json_encoders __doc__ __module__"
	options := in.NewDict()
	for _, base := range slices.Backward(c.MRO) {
		if nested, ok := base.Own("Config").(*eval.Class); ok && !nested.IsNative() {
			in.Update(options, &args{Pos: []value{nested.Attrs()}})
		} else if config := base.Own("model_config"); config != nil {
			in.Update(options, &args{Pos: []value{config}})
		}
	}
	for _, name := range texts(in, options) {
		if !slices.Contains(strings.Fields(harmless), name) {
			unsupported(in, "pydantic's option "+name)
		}
	}
	return options
}

func (t *pydanticTypes) initialise(in *interp, a *args) value {
	self := object(in, a.Self)
	options := modelOptions(in, self.Class)
	var validators []validator
	for _, name := range self.Class.Names() {
		attr, _ := self.Class.Lookup(name)
		if v, ok := eval.Payload[validator](attr); ok {
			if validators = append(validators, v); v.fields == nil && v.before {
				unsupported(in, "a validator of pydantic's input")
			}
		}
	}
	for _, e := range entries(in, in.Attr(self, fieldsAttr)) {
		name, field := in.Str(e.Key), object(in, e.Value)
		v := t.input(in, a, name, &field.Attrs, options)
		if v == nil {
			if v = fieldDefault(in, &field.Attrs); v == nil {
				v = in.Unknown("the field %s, which is given no value", name)
				in.MayRaise(eval.OriginOf(v))
			}
			v = eval.Mark((&copier{in, map[value]value{}}).copy(v), t.unset(in, self.Class, name, options))
		} else {
			v = validated(in, self.Class, name, convertField(in, field, v, options), validators)
		}
		in.Store(&self.Attrs, name, v)
	}
	callMethod(in, self, "model_post_init", eval.None)
	for _, v := range validators {
		if v.fields == nil {
			in.Call(v.fn, self)
		}
	}
	return nil
}

func settingName(in *interp, name string, options *eval.Dict) string {
	return strings.ToUpper(in.Str(callMethod(in, options, "get", eval.Str("env_prefix"), eval.Str(""))) + name)
}

// unset returns the assumption on which a setting has its default, or nil for a plain model.
func (t *pydanticTypes) unset(in *interp, c *eval.Class, name string, options *eval.Dict) *eval.Origin {
	if !c.Extends(t.settings) {
		return nil
	}
	_, why := getenv(in, eval.Str(settingName(in, name, options)))
	return why
}

func (t *pydanticTypes) input(in *interp, a *args, name string, field, options *eval.Dict) value {
	for _, key := range []string{"validation_alias", "alias"} {
		if alias := field.Lookup(key); alias != nil && a.Get(-1, in.Str(alias)) != nil {
			return a.Get(-1, in.Str(alias))
		}
	}
	v := a.Get(-1, name)
	if v == nil && eval.ClassOf(a.Self).Extends(t.settings) {
		v, _ = getenv(in, eval.Str(settingName(in, name, options)))
	}
	return v
}

func convertField(in *interp, field *eval.Object, v value, options *eval.Dict) value {
	convert, ok := field.Native.(converter)
	if _, unknown := v.(*eval.Unknown); unknown || eval.Plain(v) == value(eval.None) {
		return v
	} else if !ok {
		convert = notConverted
	}
	v = in.Call(eval.Func("pydantic", func(in *interp, _ *args) value { return convert(in, v) }))
	if c := eval.ClassOf(v); c != nil && c.Extends(enums().enum) && in.Bool(options.Lookup("use_enum_values")) {
		return in.Attr(v, "value")
	}
	return v
}

func validated(in *interp, c *eval.Class, name string, v value, validators []validator) value {
	for _, check := range validators {
		if !slices.Contains(check.fields, name) && !slices.Contains(check.fields, "*") {
			continue
		}
		method := check.fn
		if bound, ok := method.(*eval.ClassMethod); ok {
			method = bound.Func
		}
		if fn, ok := method.(*eval.Function); ok && !check.before && len(fn.Params.Args) == 2 {
			v = in.Call(fn, c, v)
		} else {
			v = notConverted(in, v)
		}
	}
	return v
}
