package flow

import (
	"slices"
	"strings"
	"unicode"

	"dagwright/internal/prose"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// callUnknown is every call into a library, Prefect included.
func (h *host) callUnknown(in *eval.Interp, callee *eval.Unknown, a *eval.Args) eval.Value {
	if h.capture != nil && a.Node == h.capture.call {
		return h.captured(a)
	}
	if v := h.askCast(callee.Name, a); v != nil {
		return v
	}
	if v := h.callPrefect(callee.Name, a); v != nil {
		return v
	}
	if !h.active {
		if a.Decorating && len(definitionsIn(a.Values()...)) > 0 {
			h.doubt(MayHideFaults|MayHideWork, "a task or flow is wrapped by %s, which cannot be read", a.Place.Text())
		}
		return nil
	}
	method := ""
	if a.Node != nil {
		if attribute, ok := a.Node.Func.(*syntax.Attribute); ok {
			method = attribute.Attr
		}
	}
	if held := definitionsIn(callee); len(held) > 0 && callee.Name == "" {
		return h.dispatch(held, method, a)
	}
	if owner, ok := strings.CutSuffix(callee.Name, "."+method); ok && isTaskMethod(method) && !strings.HasSuffix(owner, ")") && !strings.HasPrefix(owner, "multiprocessing") {
		task := in.NewObject(h.class.task, &definition{function: lastPart(owner), foreign: !strings.HasPrefix(owner, "prefect_")})
		return in.CallArgs(in.Attr(task, method), a)
	}

	h.doubtChangedResult(callee, a)
	code, futures := false, false
	eval.Reach(eval.NewTuple(append(a.Values(), callee)...), func(v eval.Value) bool {
		_, isFunction := v.(*eval.Function)
		_, isFuture := eval.Payload[future](v)
		code, futures = code || isFunction, futures || isFuture
		return true
	})
	harmless := isHarmless(callee.Name)
	if len(definitionsIn(a.Values()...)) > 0 && !harmless || strings.HasPrefix(callee.Name, "prefect.Task().") && method != "" {
		h.doubt(MayHideFaults|MayHideWork, "a task or flow is run through %s, which is not followed", describe(callee, a))
	} else if futures && (!harmless || callee.Name == "" && (method == "result" || method == "wait")) {
		h.doubt(MayHideWork, "%s may wait for the futures that it is given", describe(callee, a))
	}
	if code {
		return nil // The evaluator tries the functions, and any task in them is then uncertain.
	}
	result := &eval.Unknown{Origin: in.Origin(eval.Unknowable, "the result of %s", describe(callee, a))}
	result.Holds = append(a.Values(), callee)
	if callee.Name != "" {
		result.Name, result.Args = callee.Name+"()", a
	}
	if !harmless {
		result.Holds = append(result.Holds, h.inline(callee.Name, a))
	}
	return result
}

func isTaskMethod(name string) bool {
	return name == "submit" || name == "map" || name == "with_options"
}

// dispatch follows a call of one of several tasks, as in TASKS[choice].submit().
func (h *host) dispatch(tasks []eval.Value, method string, a *eval.Args) eval.Value {
	task := tasks[h.choose("dispatch", len(tasks))]
	if isTaskMethod(method) {
		task = h.in.Attr(task, method)
	}
	return h.in.CallArgs(task, a)
}

// callPrefect returns nil for what it does not model.
func (h *host) callPrefect(name string, a *eval.Args) eval.Value {
	if name == "asyncio.gather" {
		return h.gather(a)
	}
	if helper, ok := strings.CutPrefix(name, helpers); ok {
		return h.callHelper(helper, a)
	}
	if !strings.HasPrefix(name, "prefect.") || strings.Contains(name, "(") {
		return nil
	}
	in := h.in
	switch last := lastPart(name); last {
	case "task", "Task":
		return h.define(&definition{}, a)
	case "flow", "Flow":
		return h.define(&definition{isFlow: true}, a)
	case "materialize":
		return h.define(&definition{}, &eval.Args{Keywords: a.Keywords, MoreKeywords: a.MoreKeywords})
	case "allow_failure", "unmapped", "quote":
		wrapper := in.NewObject(h.class.annotation, annotation(last))
		in.Store(&wrapper.Attrs, "value", in.Need(a, 0, "value"))
		return wrapper
	case "Completed", "Failed", "Cancelled", "Crashed":
		return in.NewObject(h.class.state, state{manual: last})
	case "wait":
		return h.waitAll(a)
	case "as_completed":
		return h.asCompleted(a)
	case "resolve_futures_to_results", "resolve_futures_to_states":
		return h.resolve(in.Need(a, 0, "expr"), last == "resolve_futures_to_states")
	case "PrefectFutureList":
		return h.futureList(in.NewOpenList(in.Items(a.Or(0, "", eval.NewTuple()))))
	case "get", "aget":
		if variable, ok := eval.Plain(a.Get(0, "name")).(eval.Str); ok && strings.Contains(name, ".Variable.") {
			return h.setting("the variable "+string(variable), a.Get(1, "default"))
		}
	}
	return nil
}

// isHarmless reports whether a library call cannot be the work of a DAG's task.
// A call with no name is a method of some value.
func isHarmless(name string) bool {
	library, _, _ := strings.Cut(name, ".")
	last := lastPart(name)
	switch {
	case library == "prefect":
		return !slices.Contains([]string{"run_deployment", "arun_deployment", "emit_event", "notify", "pause_flow_run", "suspend_flow_run", "read_flow_runs", "set"}, last)
	case name == "" || last == "load" || last == "aload" || strings.HasPrefix(last, "__") || unicode.IsUpper([]rune(last + " ")[0]):
		return true
	}
	const quiet = " flowruns flowsteps logging loguru structlog warnings datetime pendulum dateutil zoneinfo pytz calendar croniter json yaml re uuid random math" +
		" typing functools itertools collections contextlib jinja2 pprint textwrap string hashlib base64 urllib "
	return prose.Among(library, quiet) && !strings.HasPrefix(name, "urllib.request") || strings.HasPrefix(name, "os.path.")
}

func lastPart(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

func describe(callee *eval.Unknown, a *eval.Args) string {
	if a.Node == nil {
		return callee.Name + "()"
	}
	return a.Place.File.Slice(a.Node.Func.Range()) + "()"
}

// definitionsIn lists the tasks and flows within some values.
func definitionsIn(values ...eval.Value) (found []eval.Value) {
	eval.Reach(eval.NewTuple(values...), func(v eval.Value) bool {
		_, ok := eval.Payload[*definition](v)
		if ok {
			found = append(found, v)
		}
		return !ok
	})
	slices.Reverse(found)
	return found
}
