package rehearse

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// An outcome is what evaluating a task's function showed.
type outcome struct {
	// value is what it returns if it does, and is nil if it stops.
	value eval.Value
	// raises is what it surely raises, and skips says that this is a skip.
	raises string
	skips  bool
	// maySkip is set if some way through it skips.
	maySkip bool
	// calls are those that it surely makes into libraries.
	calls []libraryCall
}

type libraryCall struct {
	name string
	*eval.Args
}

// evaluate calls a function on the evaluator, which runs nothing. Use it beneath Interp.Apart.
// What the function asks of libraries and the world is unknown. The context may be nil.
func evaluate(in *eval.Interp, function eval.Value, a *eval.Args, context eval.Value) (o outcome) {
	hooks := in.Hooks
	defer func() { in.Hooks = hooks }()
	in.Hooks.Decide = nil
	in.Hooks.Thrown = func(_ *eval.Interp, exception *eval.Object) { o.maySkip = o.maySkip || isSkip(exception) }
	in.Hooks.Call = func(in *eval.Interp, callee *eval.Unknown, a *eval.Args) eval.Value {
		if context != nil && strings.HasSuffix(callee.Name, ".get_current_context") {
			return context
		}
		if in.Uncertain() == nil {
			o.calls = append(o.calls, libraryCall{callee.Name, copyOfArgs(in, a)})
		}
		return hooks.Call(in, callee, a)
	}
	switch err := in.Try(func() { o.value = in.CallArgs(function, a) }); {
	case err == nil:
	case err.Assumed != nil:
		o.value = in.Unknown("whether %s", err.Assumed.Reason)
	default:
		o.raises, o.skips = err.Message, isSkip(err.Exception)
	}
	return o
}

func isSkip(exception *eval.Object) bool {
	return slices.ContainsFunc(exception.Class.MRO, func(c *eval.Class) bool { return c.Name == "AirflowSkipException" || c.Name == "SkipStep" })
}

// ending compares how a task's function ends with how the task instance did. A failure in Airflow may have had any cause.
func (c comparison) ending(t *TaskInstance, o outcome) {
	switch at := (Spot{Kind: Branch, Task: t.name()}); {
	case o.skips && t.skippedItself():
		c.Agreed++
	case o.skips:
		c.differUnless(c.doubt, at, "it would skip itself, and did not in Airflow")
	case o.raises != "" && t.State != "failed":
		c.differUnless(c.doubt, Spot{Kind: Failure, Task: t.name()}, "it would fail with %s", o.raises)
	case o.maySkip:
		c.leave(at, "whether it skips itself depends on what only a run knows")
	case t.skippedItself() && len(o.calls) == 0 && eval.OriginOf(o.value) == nil:
		c.differUnless(c.doubt, at, "it would not skip itself, as it did in Airflow")
	case t.skippedItself():
		c.leave(at, "it skipped itself in Airflow, and its own code shows no reason")
	}
}

// pushed compares a value with the XCom of its key.
func (c comparison) pushed(r *record, t *TaskInstance, key string, ours eval.Value) {
	at := Spot{Value, t.name(), key}
	if unknown, ok := ours.(*eval.Unknown); ok && unknown.Text == "" {
		c.leave(at, "it depends on %s", unknown.Origin.Reason)
	} else if recorded := r.xcom(c.in, t, key); recorded != nil {
		c.compare(at, ours, recorded)
	} else if eval.Plain(ours) != eval.Value(eval.None) {
		c.leave(at, "Airflow has no such XCom")
	}
}

func wholeContext(in *eval.Interp, lookUp func(name string) eval.Value) *eval.Dict {
	context := in.NewDict()
	for name := range catalog.ContextKeys() {
		if _, always := catalog.ContextKey(name); always && lookUp(name) != nil {
			in.Store(context, name, lookUp(name))
		}
	}
	return context
}

// offered gives a call, as its keywords, those keys of a context that its function takes.
func offered(in *eval.Interp, function *eval.Function, a *eval.Args, context eval.Value) *eval.Args {
	for range 10 { // a signature is that of the innermost function
		if inner, ok := in.FindAttr(function, "__wrapped__").(*eval.Function); ok {
			function = inner
		}
	}
	filled := function.Params.Args[:min(len(a.Pos), len(function.Params.Args))]
	a.Keywords, a.MoreKeywords = in.Keywords(context)
	a.Keywords = slices.DeleteFunc(a.Keywords, func(k eval.Keyword) bool {
		isFilled := slices.ContainsFunc(filled, func(p *syntax.Arg) bool { return p.Name == k.Name })
		return isFilled || function.Params.KwArg == nil && !declares(function, k.Name)
	})
	return a
}
