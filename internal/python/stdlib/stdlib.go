// Package stdlib models the parts of Python's standard library, and of a few
// libraries as common as it, that code uses while it is being imported.
//
// It follows CPython 3.12 on Linux. A name that is not modelled is an unknown
// with its dotted name, and a function gives up on an argument that is not.
// The clock and chance are volatile unknowns, and the environment is assumed to
// hold only what eval.Config.Env gives it.
//
// Integers above 64 bits and back references in regular expressions are unknown, and so is the order of a set of strings or of
// a folder's files. Input that pydantic would refuse makes its field unknown, and the wording of an exception may differ from
// CPython's.
package stdlib

import (
	"maps"
	"strings"
	"sync"

	"dagwright/internal/python/eval"
)

type (
	interp = eval.Interp
	args   = eval.Args
	value  = eval.Value
	// natives are functions or methods by name.
	natives = map[string]eval.NativeFunc
)

// Import returns the module of a dotted name, or nil. It is an eval.Config.Library.
func Import(_ *eval.Interp, name string) eval.Value {
	members := modules()[name]
	if members == nil {
		return nil
	}
	return eval.NewModule(name, func(in *interp, member string) value {
		v := members()[member]
		if computed, ok := v.(*eval.Property); ok {
			return in.Call(computed.Get)
		}
		return v
	})
}

// unmodelled lists libraries that come before any file of the same name, as
// they are found earlier on sys.path.
const unmodelled = `argparse asyncio calendar code decimal email ftplib gzip html http locale multiprocessing numbers platform queue
requests select shutil signal smtplib socket sqlite3 ssl statistics subprocess tempfile threading token traceback unittest urllib xml zipfile`

// modules gives the members of each module, which are made on first use and shared.
var modules = sync.OnceValue(func() map[string]func() eval.Members {
	table := map[string]func() eval.Members{
		"attr": attrsModule, "attrs": attrsModule, "inspect": inspectModule, "pydantic": pydanticModule, "pydantic_settings": pydanticModule,
		"abc": abcModule, "dotenv": dotenvModule, "ast": astModule, "base64": base64Module, "collections": collectionsModule,
		"collections.abc": abstractModule, "configparser": configparserModule, "contextlib": contextlibModule, "copy": copyModule, "csv": csvModule,
		"dataclasses": dataclassesModule, "datetime": datetimeModule, "dateutil.tz": dateutilZoneModule,
		"dateutil.relativedelta": relativedeltaModule, "enum": enumModule,
		"fnmatch": fnmatchModule, "functools": functoolsModule, "glob": globModule, "hashlib": hashlibModule,
		"importlib": importlibModule, "importlib.util": importlibUtilModule, "io": ioModule, "itertools": itertoolsModule,
		"json": jsonModule, "logging": loggingModule, "math": mathModule, "operator": operatorModule, "os": osModule,
		"os.path": osPathModule, "posixpath": osPathModule, "pathlib": pathlibModule, "pendulum": pendulumModule,
		"pendulum.tz": pendulumModule, "pendulum.tz.timezone": pendulumModule, "pprint": pprintModule, "pytz": pytzModule,
		"random": randomModule, "re": reModule, "secrets": secretsModule, "shlex": shlexModule, "site": siteModule,
		"string": stringModule, "sys": sysModule, "textwrap": textwrapModule, "time": timeModule, "types": typesModule,
		"typing": typingModule, "typing_extensions": typingModule, "urllib.parse": urlModule, "uuid": uuidModule,
		"warnings": warningsModule, "yaml": yamlModule, "zoneinfo": zoneinfoModule,
	}
	for name, members := range table {
		table[name] = sync.OnceValue(members)
	}
	for name := range strings.FieldsSeq(unmodelled + " dateutil") {
		table[name] = func() eval.Members { return nil }
	}
	return table
})

// functions returns the members of a module: the functions, and any others.
func functions(module string, fns natives, others ...eval.Members) eval.Members {
	return collect(eval.Func, module, fns, others)
}

// methods returns the members of a class. A "__new__" is static, as in Python.
func methods(class string, fns natives, others ...eval.Members) eval.Members {
	members := collect(eval.Method, class, fns, others)
	if create := fns["__new__"]; create != nil {
		members["__new__"] = eval.Func(class, create)
	}
	return members
}

func getters(class string, fns natives) eval.Members { return collect(eval.Getter, class, fns, nil) }

func classMethods(class string, fns natives) eval.Members {
	bind := func(name string, fn eval.NativeFunc) value { return &eval.ClassMethod{Func: eval.Method(name, fn)} }
	return collect(bind, class, fns, nil)
}

func collect[T value](wrap func(string, eval.NativeFunc) T, owner string, fns natives, others []eval.Members) eval.Members {
	members := make(eval.Members, len(fns))
	for name, fn := range fns {
		members[name] = wrap(owner+"."+name, func(in *interp, a *args) value {
			// One function often stands for several, whose parameters have other names.
			a.LooseNames = true
			return fn(in, a)
		})
	}
	for _, other := range others {
		maps.Copy(members, other)
	}
	return members
}

// all gives one function to each of the names, which spaces separate.
func all(names string, fn eval.NativeFunc) natives {
	fns := natives{}
	for name := range strings.FieldsSeq(names) {
		fns[name] = fn
	}
	return fns
}

// computed is a module's member that each interpreter makes for itself.
func computed(compute func(in *interp) value) value {
	return &eval.Property{Get: eval.Func("", func(in *interp, _ *args) value { return compute(in) })}
}

// closed returns a class that has no attributes but those given.
func closed(name string, members eval.Members, bases ...*eval.Class) *eval.Class {
	class := eval.NewClass(name, members, bases...)
	class.Open = false
	return class
}

func exception(name, base string) *eval.Class { return closed(name, nil, eval.BuiltinClass(base)) }

func identity(in *interp, a *args) value { return in.Need(a, 0, "") }

func returnSelf(_ *interp, a *args) value { return a.Self }

// unsupported gives up on something that is not modelled.
func unsupported(in *interp, what string) value {
	in.GiveUp(in.Unknown("%s, which is not modelled", what))
	return nil
}

// payload reads the Go value inside an object. It gives up on any other value.
func payload[T any](in *interp, v value) T {
	p, ok := eval.Payload[T](in.Known(v))
	if !ok {
		unsupported(in, "an argument of type "+eval.ClassOf(v).Name)
	}
	return p
}

// object reads an argument that must be an instance.
func object(in *interp, v value) *eval.Object {
	o, ok := in.Known(v).(*eval.Object)
	if !ok {
		unsupported(in, "an argument of type "+eval.ClassOf(v).Name)
	}
	return o
}

// class reads an argument that must be a class.
func class(in *interp, v value) *eval.Class {
	c, ok := in.Known(v).(*eval.Class)
	if !ok {
		unsupported(in, "a class that is not one")
	}
	return c
}

// constructing splits the arguments of __new__ into the class and the others.
func constructing(in *interp, a *args) (*eval.Class, *args) {
	c := class(in, in.Need(a, 0, ""))
	rest := *a
	rest.Pos = a.Pos[1:]
	return c, &rest
}

func callMethod(in *interp, v value, name string, pos ...value) value {
	return in.Call(in.Attr(v, name), pos...)
}

func text(in *interp, a *args, i int, name string) string { return in.Str(in.Need(a, i, name)) }

func intOr(in *interp, a *args, i int, name string, otherwise int) int {
	if v := a.Get(i, name); in.Given(v) {
		return int(in.Int(v))
	}
	return otherwise
}

func textOr(in *interp, a *args, i int, name, otherwise string) string {
	if v := a.Get(i, name); in.Given(v) {
		return in.Str(v)
	}
	return otherwise
}

// onText makes a function of one string.
func onText(param string, fn func(string) string) eval.NativeFunc {
	return func(in *interp, a *args) value {
		s := fn(text(in, a, 0, param))
		in.Spend(len(s))
		return eval.Str(s)
	}
}

// entries reads a mapping. It gives up unless all its keys are known.
func entries(in *interp, mapping value) []eval.Entry {
	in.Len(mapping)
	list, _ := in.Entries(mapping)
	return list
}
