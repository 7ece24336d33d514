package stdlib

import (
	"strings"

	"dagwright/internal/python/eval"
)

func sysModule() eval.Members {
	return eval.Members{
		"path":     computed(func(in *interp) value { return in.SysPath() }),
		"modules":  computed(func(in *interp) value { return in.Modules() }),
		"exit":     eval.LookupBuiltin("exit"),
		"platform": eval.Str("linux"),
		"maxsize":  eval.Int(1<<63 - 1),
		"version_info": computed(func(in *interp) value {
			version := in.Call(namedtuple(in, &args{Pos: []value{eval.Str("version_info"), eval.Str("major minor micro")}}), eval.Int(3), eval.Int(12), eval.Int(0))
			return eval.Mark(version, in.Origin(eval.Assumed, "Python is version 3.12"))
		}),
	}
}

func siteModule() eval.Members {
	return functions("site", natives{"addsitedir": func(in *interp, a *args) value {
		return callMethod(in, in.SysPath(), "append", in.ToStr(in.Need(a, 0, "sitedir")))
	}})
}

func importlibModule() eval.Members {
	return functions("importlib", natives{
		"reload": identity, "invalidate_caches": eval.Nothing,
		"import_module": func(in *interp, a *args) value {
			name := in.Need(a, 0, "name")
			if dotted, ok := eval.Plain(name).(eval.Str); ok && strings.HasPrefix(string(dotted), ".") {
				bare := strings.TrimLeft(in.Str(name), ".")
				name = eval.Str(in.Absolute(bare, len(dotted)-len(bare), textOr(in, a, 1, "package", "")))
			}
			return in.ImportNamed(name)
		},
	})
}

// importlibUtilModule has the recipe for importing a file by its path.
func importlibUtilModule() eval.Members {
	spec := eval.NewClass("importlib.machinery.ModuleSpec", methods("ModuleSpec", natives{
		"exec_module": func(in *interp, a *args) value {
			switch m := eval.Plain(in.Need(a, 0, "module")).(type) {
			case *eval.Module:
				in.Exec(m)
			case *eval.Unknown:
				in.Lose(m.Origin)
			}
			return nil
		},
	}, getters("ModuleSpec", natives{"loader": returnSelf})))
	return functions("importlib.util", natives{
		"spec_from_file_location": func(in *interp, a *args) value {
			s := in.NewObject(spec, nil)
			in.Store(&s.Attrs, "name", in.Need(a, 0, "name"))
			in.Store(&s.Attrs, "origin", in.Need(a, 1, "location"))
			return s
		},
		"module_from_spec": func(in *interp, a *args) value {
			s := in.Need(a, 0, "spec")
			file := mustExist(in, fspath(in, in.Attr(s, "origin")), false)
			in.Opened = append(in.Opened, file)
			return in.ModuleAt(in.Str(in.Attr(s, "name")), file)
		},
	})
}

func loggingModule() eval.Members {
	const quiet = "debug info warning warn error exception critical log "
	logger := eval.NewClass("logging.Logger", methods("Logger", all(quiet+"setLevel addHandler removeHandler addFilter", eval.Nothing)))
	return functions("logging", all(quiet+"basicConfig disable captureWarnings", eval.Nothing), functions("logging", natives{
		"getLogger": func(in *interp, _ *args) value { return in.NewObject(logger, nil) },
	}), eval.Members{"Logger": logger, "DEBUG": eval.Int(10), "INFO": eval.Int(20), "WARNING": eval.Int(30), "ERROR": eval.Int(40), "CRITICAL": eval.Int(50)})
}

func warningsModule() eval.Members {
	return functions("warnings", all("warn filterwarnings simplefilter", eval.Nothing))
}

func pprintModule() eval.Members { return functions("pprint", all("pprint pp", eval.Nothing)) }

func timeModule() eval.Members {
	return functions("time", all("time time_ns monotonic perf_counter", now), functions("time", all("strftime ctime gmtime localtime", func(in *interp, a *args) value {
		if len(a.Pos) == 0 || len(a.Pos) == 1 && eval.ClassOf(a.Pos[0]) == eval.BuiltinClass("str") {
			return now(in, a)
		}
		in.Known(a.Pos[len(a.Pos)-1])
		return unsupported(in, "the conversion of a time stamp")
	})))
}

func randomModule() eval.Members {
	const reason = "a random value"
	return functions("random", all("random randint randrange uniform choice choices sample getrandbits gauss", volatile(reason)), functions("random", natives{
		"seed": eval.Nothing,
		"shuffle": func(in *interp, a *args) value {
			if list, ok := in.Need(a, 0, "x").(*eval.Unknown); ok { // so that a host sees the change
				in.SetItem(list, eval.Int(0), in.Item(list, eval.Int(-1)))
			}
			in.Forget(in.Need(a, 0, "x"), in.Origin(eval.Volatile, reason))
			return nil
		},
	}))
}

func secretsModule() eval.Members {
	return functions("secrets", all("choice randbelow token_bytes token_hex token_urlsafe", volatile("a random value")))
}

func uuidModule() eval.Members {
	return functions("uuid", all("uuid1 uuid4 uuid7", volatile("a random UUID")))
}
