package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/syntax"
)

// A site is a call that makes a task, or in a loop one for each item.
type site struct {
	*dag.Task // the first
	copies    []*dag.Task
	call      *syntax.Call
	step      *support.Symbol // the class that would have run it in a pipeline
	loop      *loop
	isWired   bool

	// callee is the function that a Python task calls, and own its definition if nothing but tasks use that.
	callee syntax.Expr
	own    *ownFunction
	// arguments are those of the function or the step.
	arguments   []*argument
	withContext bool // the function is called through with_context
	options     []option
	description syntax.Expr
	idInLoop    syntax.Expr

	upstream, downstream []*site
	isDropped            bool // an empty task at the start or the end
	rank                 int  // how often the flow has waited before it submits this
	branch               *branch

	name, future string // of the @task and of its future, once they are written
	comments     []string
}

func (s *site) isEmpty() bool { return s.step.Is("EmptyStep") }
func (s *site) isPython() bool {
	return slices.Contains([]string{"PythonStep", "BranchStep", "ShortCircuitStep"}, s.step.Name)
}

// An option is a keyword of @task or @flow.
type option struct {
	name, text string
	hooks      []hook
}

// A hook is a call of one of the helpers in flowsteps/plain.py.
type hook struct {
	helper string
	given  written
}

// written is a value that the source has: an expression, or an entry of it.
type written struct {
	expr syntax.Expr
	key  string
}

func (f *plainFile) spell(w written) string {
	if w.key != "" {
		return f.text(w.expr) + "[" + quote(w.key) + "]"
	}
	return f.text(w.expr)
}

func (s *site) optionsUse(use *syntax.Name) bool {
	holds := func(e syntax.Expr) bool { return e != nil && e.Range().Contains(use.Span) }
	return holds(s.idInLoop) || slices.ContainsFunc(s.options, func(o option) bool {
		return slices.ContainsFunc(o.hooks, func(h hook) bool { return holds(h.given.expr) })
	})
}

func (p *plainFlow) findSites() {
	for _, t := range p.DAG.Tasks {
		if reason := p.addTask(t); reason != "" {
			p.refuse(true, "the task %s %s", t.ID, reason)
		}
	}
	slices.SortFunc(p.tasks, func(a, b *site) int { return a.call.End - b.call.End })
}

// addTask adds a task to its site, or returns why it cannot.
func (p *plainFlow) addTask(t *dag.Task) (whyNot string) {
	call, _ := p.expression(t.Place).(*syntax.Call)
	row := rowOf(t)
	if row == nil || len(p.c.result.Operator(t).Own) > 0 || !runsAlone(row.Symbol().Class()) {
		return "is a " + cmp.Or(t.Decorator, t.Operator)
	}
	class := row.Symbol().Class()
	extra := otherArgument(t.Arguments, support.Find("steps.Step"), "task_id", "dag", "task_group", "owner", "trigger_rule", "priority_weight",
		"retries", "retry_delay", "retry_exponential_backoff", "max_retry_delay", "execution_timeout", "multiple_outputs", "do_xcom_push",
		"email", "email_on_failure", "email_on_retry", "on_failure_callback", "on_success_callback", "on_retry_callback", "inlets", "outlets",
		"start_date", "end_date", "ignore_first_depends_on_past", "pool_slots", "map_index_template")
	switch {
	case call == nil:
		return "is made in another file"
	case t.Setup || t.Teardown:
		return "is a setup or a teardown"
	case !slices.Contains([]dag.TriggerRule{dag.AllSuccess, dag.AllDone, dag.NoneFailed, dag.NoneFailedMinOneSuccess}, t.TriggerRule):
		return "has the trigger rule " + string(t.TriggerRule)
	case t.Arguments.Get("**") != nil:
		return "has arguments that are not known"
	case extra != "":
		return "has the argument " + extra
	case p.hasOwnDate(t, "start_date") || p.hasOwnDate(t, "end_date"):
		return "has a start_date or an end_date of its own"
	case class.Is("Sensor") && isSet(t, "execution_timeout") && isSet(t, "mode"):
		return "is a sensor with a mode and an execution_timeout"
	}
	if p.sites[call] == nil {
		p.sites[call] = &site{Task: t, call: call, step: class}
		p.tasks = append(p.tasks, p.sites[call])
	}
	s := p.sites[call]
	if s.copies, p.byID[t.ID] = append(s.copies, t), s; s.step != class || !slices.Contains(p.tasks, s) {
		return "is made by a factory"
	}
	return ""
}

// runsAlone reports whether a step can do its work with no pipeline around it.
func runsAlone(class *support.Symbol) bool {
	switch {
	case class.Name == "PythonStep" || class.Name == "BranchStep" || class.Name == "ShortCircuitStep":
		return true
	case class.Is("BaseBranchStep") || class.Is("PythonStep"): // the others pass the context on, or skip by the graph
		return false
	}
	return class.Name != "TimeSensor" && class.Name != "Step" && class.Name != "Sensor" // that one needs the pipeline's time zone
}

// hasOwnDate reports whether a task may be left out of a run that the DAG has.
func (p *plainFlow) hasOwnDate(t *dag.Task, name string) bool {
	if !isSet(t, name) {
		return false
	}
	own, shared := t.Arguments.Get(name).Value, setting(p.DAG, name)
	if own.String() == shared.String() {
		return false
	}
	day := func(v dag.Value) (time.Time, bool) {
		when, err := time.Parse(time.DateOnly, v.Text[:min(len(v.Text), len(time.DateOnly))])
		return when, err == nil && v.Doubt == nil
	}
	a, knowsOwn := day(own)
	b, knowsShared := day(shared)
	return !knowsOwn || !knowsShared || name == "end_date" || b.Sub(a) <= 24*time.Hour // time zones differ by less
}

func (p *plainFlow) readSites() {
	for _, s := range p.tasks {
		reason := p.readOptions(s)
		switch {
		case reason != "" || s.isEmpty():
		case s.isPython():
			reason = p.readFunction(s)
		default:
			reason = p.readStep(s)
		}
		p.refuse(reason != "", "the task %s %s", s.ID, reason)
	}
}

// source returns where the value of an argument is written, so that it can be written again.
func (p *plainFlow) source(a *dag.Argument) (w written, ok bool) {
	if a.Via == dag.ViaDefaultArgs {
		return p.defaultArgument(a.Name)
	}
	w.expr = p.expression(a.Place)
	if k, isKeyword := p.Parent(w.expr).(*syntax.Keyword); w.expr == nil || isKeyword && k.Name == "" || p.sites[w.expr] != nil && a.Value.Kind != dag.KindOutput {
		return w, false
	}
	p.keep(w.expr)
	return w, true
}

func (p *plainFlow) defaultArgument(name string) (w written, ok bool) {
	a := p.DAG.Arguments.Get("default_args")
	if a == nil {
		return w, false
	}
	all := p.expression(a.Place)
	if dict := p.dictOf(all); dict != nil {
		for i, key := range slices.Backward(dict.Keys) {
			if text, _ := syntax.StringOf(key); text == name {
				p.keep(dict.Values[i])
				return written{expr: dict.Values[i]}, true
			} else if key == nil {
				break
			}
		}
	}
	if first, _ := syntax.Dotted(all); first == nil {
		return w, false
	}
	p.keep(all)
	return written{all, name}, true
}

// dictOf returns the display that an expression is, or that a variable holds which serves only as an argument; or nil.
func (f *plainFile) dictOf(e syntax.Expr) *syntax.Dict {
	if b := f.binding(e); b != nil && !slices.ContainsFunc(b.Uses, func(use *syntax.Name) bool { return !f.isGone(use.Span) }) {
		e = b.Value()
	}
	dict, _ := e.(*syntax.Dict)
	return dict
}

func secondsOf(length time.Duration) string {
	return strconv.FormatFloat(length.Seconds(), 'f', -1, 64)
}

// readOptions turns the arguments that all operators share into those of @task.
func (p *plainFlow) readOptions(s *site) (whyNot string) {
	for _, a := range s.Arguments {
		treatment, _ := support.Find("steps.Step").Argument(a.Name)
		differs := func(t *dag.Task) bool {
			other := t.Arguments.Get(a.Name)
			return other == nil || other.Value.String() != a.Value.String()
		}
		if treatment == support.Translated && a.Name != "task_id" && a.Name != "task_group" && slices.ContainsFunc(s.copies[1:], differs) {
			return "has another " + a.Name + " for each item"
		}
	}
	if id := s.Arguments.Get("task_id"); s.loop != nil && id != nil && s.loop.node.Range().Contains(syntax.Span{Start: id.Place.Start, End: id.Place.End}) {
		given, ok := p.source(id)
		hasPrefix := func(t *dag.Task) bool { return t.ID != s.idPrefix()+t.Arguments.Get("task_id").Value.Text }
		if s.idInLoop = given.expr; !ok || slices.ContainsFunc(s.copies, hasPrefix) {
			return "has an id that the flow cannot work out"
		}
	}
	if s.isEmpty() && !isSet(s.Task, "on_success_callback") && !isSet(s.Task, "outlets") {
		return ""
	}
	retries, ok := retryOptions(s.Task)
	if s.options = retries; !ok {
		return "has retries that are not known"
	}
	if isSet(s.Task, "execution_timeout") {
		limit, known := s.Arguments.Get("execution_timeout").Value.Duration()
		if s.options = append(s.options, option{name: "timeout_seconds", text: secondsOf(limit)}); !known {
			return "has an execution_timeout that is not known"
		}
	}
	return p.readHooks(s, retries != nil)
}

func (s *site) idPrefix() string {
	return strings.TrimSuffix(s.ID, s.Arguments.Get("task_id").Value.Text)
}

func retryOptions(t *dag.Task) (options []option, known bool) {
	if !isSet(t, "retries") {
		return nil, true
	}
	count, known := t.Arguments.Get("retries").Value.Number()
	duration := func(name string, fallback time.Duration) time.Duration {
		if a := t.Arguments.Get(name); a != nil && a.Value.Kind != dag.KindNone {
			length, ok := a.Value.Duration()
			known = known && ok
			return length
		}
		return fallback
	}
	delay := duration("retry_delay", 5*time.Minute)
	delays := secondsOf(delay)
	if isSet(t, "retry_exponential_backoff") {
		const mostDelays = 50 // Prefect takes no longer list, and repeats the last
		longest, each := duration("max_retry_delay", 24*time.Hour), []string{}
		for ; len(each) < min(int(count), mostDelays); delay = min(2*delay, longest) {
			each = append(each, secondsOf(min(delay, longest)))
		}
		delays, known = "["+strings.Join(each, ", ")+"]", known && t.Arguments.Get("retry_exponential_backoff").Value.String() == "True"
	}
	return []option{{name: "retries", text: strconv.Itoa(int(count))}, {name: "retry_delay_seconds", text: delays}}, known
}

func (p *plainFlow) readHooks(s *site, isRetried bool) (whyNot string) {
	add := func(name, callback, mail string) {
		o := option{name: name}
		if isSet(s.Task, callback) {
			var reason string
			o.hooks, reason = p.callbacks(s.Arguments.Get(callback), true)
			whyNot = cmp.Or(whyNot, reason)
		}
		addHook := func(helper, argument string) {
			given, ok := p.source(s.Arguments.Get(argument))
			if o.hooks = append(o.hooks, hook{helper, given}); !ok {
				whyNot = "gets its " + argument + " in a way that the flow cannot repeat"
			}
		}
		if switched := s.Arguments.Get(mail); mail != "" && isSet(s.Task, "email") && (switched == nil || isSet(s.Task, mail)) {
			if addHook("email_alert", "email"); switched != nil && !switched.Value.Known() {
				whyNot = "has an " + mail + " that is not known"
			}
		} else if mail == "" && isSet(s.Task, "outlets") {
			addHook("announce", "outlets")
		}
		if o.hooks != nil {
			s.options = append(s.options, o)
		}
	}
	add("on_failure", "on_failure_callback", "email_on_failure")
	add("on_completion", "on_success_callback", "")
	if isRetried {
		add("retry_condition_fn", "on_retry_callback", "email_on_retry")
	}
	return whyNot
}

// callbacks returns the hooks for a function or a list of them, if a plain flow has all that they take from the context.
func (p *plainFlow) callbacks(a *dag.Argument, ofTask bool) (hooks []hook, whyNot string) {
	given, ok := p.source(a)
	values, sources := []dag.Value{a.Value}, []written{given}
	if list, isList := given.expr.(*syntax.List); a.Value.Kind == dag.KindList {
		values, sources, ok = a.Value.Items, nil, ok && isList && len(list.Elts) == len(a.Value.Items)
		for i := 0; ok && i < len(values); i++ {
			sources = append(sources, written{expr: list.Elts[i]})
		}
	}
	if !ok {
		return nil, "gets its " + a.Name + " in a way that the flow cannot repeat"
	}
	for i, v := range values {
		m, signature, def := p.c.functionOf(v)
		if signature == nil || def != nil && def.Decorators != nil {
			return nil, "has an " + a.Name + " that is not a function of the project"
		}
		t := p.newTrace(ofTask)
		if t.positional(m, signature, 0, "context"); t.trouble != "" || t.xcom != nil {
			return nil, "has an " + a.Name + " that " + cmp.Or(t.trouble, "pulls or pushes values")
		}
		hooks = append(hooks, hook{"callback", sources[i]})
	}
	return hooks, ""
}

// readStep takes the arguments of an operator that is not Python's.
func (p *plainFlow) readStep(s *site) (whyNot string) {
	if s.Mapped && !isExpansion(s) {
		return "is mapped over more than one list"
	}
	for _, a := range s.Arguments {
		own, _ := s.step.Argument(a.Name)
		common, _ := support.Find("steps.Step").Argument(a.Name)
		changesWork := a.Name == "do_xcom_push" && s.step.Name != "BashStep"
		if own != support.Translated || common != support.Untranslated && !changesWork {
			continue
		}
		given, ok := p.source(&a)
		if !ok {
			return "gets its " + a.Name + " in a way that the flow cannot repeat"
		}
		valuesOf := func(t *dag.Task) dag.Value { return t.Arguments.Get(a.Name).Value }
		if reason := p.addArgument(s, &argument{name: a.Name, written: given, isMapped: a.Via == dag.ViaExpand}, a.Name, valuesOf); reason != "" {
			return reason
		}
		if m, signature, _ := p.c.functionOf(a.Value); signature != nil { // such as a response_check
			t := p.newTrace(true)
			if t.unpacked(m, signature, 1, nil); t.trouble != "" || t.xcom != nil {
				return "has a " + a.Name + " that " + cmp.Or(t.trouble, "pulls or pushes values")
			}
		}
	}
	return ""
}

// isExpansion reports whether a site is expand() with one argument.
func isExpansion(s *site) bool {
	return syntax.LastName(s.call.Func) == "expand" && len(s.call.Keywords) == 1 && s.call.Keywords[0].Name != "" && s.loop == nil
}
