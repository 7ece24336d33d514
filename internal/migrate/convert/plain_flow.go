package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

// A flowWriter writes the body of a flow.
type flowWriter struct {
	*plainFlow
	strings.Builder
	callees map[*site]callee
	done    map[*site]bool
	leaves  []string // the futures so far that nothing waits for
}

// A callee is how the flow submits a site's @task.
type callee struct {
	options   []string // for with_options
	arguments func() []string
}

func (p *plainFlow) flowFunction(callees map[*site]callee) string {
	w := &flowWriter{plainFlow: p, callees: callees, done: map[*site]bool{}}
	w.submitAll(p.order, "    ")
	body := w.String() + returned("    ", w.leaves)
	// The last line needs no variable.
	if last := p.order[len(p.order)-1]; slices.Equal(w.leaves, []string{futuresOf(last, nil)}) && last.loop == nil {
		at := strings.LastIndex("\n"+w.String(), "\n    "+last.future+" = ")
		body = w.String()[:at] + "    return " + w.String()[at+len("    "+last.future+" = "):]
	}

	runner := []string{"airflow=" + strconv.Itoa(int(p.airflow))}
	for _, name := range []string{"max_active_tasks", "concurrency"} {
		if limit := setting(p.DAG, name); limit.Kind == dag.KindInt {
			runner = append(runner[:1], "max_workers="+limit.Text)
		}
	}
	options := []string{"name=" + quote(p.DAGID), "task_runner=" + p.spellPlain("IsolatedTaskRunner") + "(" + strings.Join(runner, ", ") + ")"}
	signature := []string{"logical_date: " + p.spellDatetime() + " | None = None"}
	if len(p.params) > 0 {
		signature = append(signature, "*")
		if !p.checksTypes {
			options = append(options, "validate_parameters=False") // Airflow took any value, and left 2 an int
		}
	}
	for _, declared := range p.params {
		signature = append(signature, p.spellParam(declared))
	}
	if p.takesConf {
		signature = append(signature, "**conf: object")
	}
	if slices.ContainsFunc(p.hooks, func(o option) bool { return o.hooks != nil }) {
		options = append(options, "log_prints=True")
	}
	for _, o := range p.hooks {
		options = append(options, o.name+"="+p.spellOption(o))
	}
	docstring := p.docstring()
	if _, isLiteral := syntax.StringOf(p.description); p.description != nil && (!isLiteral || p.ownDocstring() != nil) {
		options = append(options, "description="+p.moved(p.description))
	}
	return p.comments + p.runnerNote() + wrapped("", "@"+p.spellOwn("prefect", "flow"), options, "") + p.datesNote() + wrapped("", "@"+p.spellPlain("dated"), p.dates, "") +
		wrapped("", "def "+p.function, signature, ":") + docstring + p.variableLines() + p.wiringComments + body
}

func (p *plainFlow) runnerNote() string {
	if p != p.flows[0] {
		return ""
	}
	return "# The task runner gives each try a process, masks secrets, and lets a retried run resume.\n"
}

// datesNote keeps a reader from taking the arguments of @dated for the schedule.
func (p *plainFlow) datesNote() string {
	if arguments, _ := p.interval(); arguments == nil {
		return ""
	}
	return "# A scheduled run is dated one interval back. Keep this as the schedule is in prefect.yaml.\n"
}

func (p *plainFlow) ownDocstring() syntax.Node {
	if _, isFunction := p.owner.(*syntax.FunctionDef); isFunction {
		if _, ok := syntax.Docstring(p.block); ok {
			return p.block[0]
		}
	}
	return nil
}

// docstring returns the DAG's, or else one that describes the params, which Prefect shows beside them.
func (p *plainFlow) docstring() string {
	if own := p.ownDocstring(); own != nil {
		return "    " + p.text(own) + "\n"
	} else if _, isLiteral := syntax.StringOf(p.description); isLiteral {
		return "    " + p.moved(p.description) + "\n"
	}
	lines := ""
	for _, declared := range p.params {
		if text := strings.Join(strings.Fields(declared.description), " "); text != "" && !strings.ContainsAny(text, `\"`) {
			lines += "        " + declared.name + ": " + p.c.masker.Text(text) + "\n"
		}
	}
	if lines == "" {
		return ""
	}
	return "    \"\"\"\n    Args:\n" + lines + "    \"\"\"\n"
}

// returned spells the futures that decide the flow's state.
func returned(indent string, futures []string) string {
	if len(futures) == 1 {
		return indent + "return " + strings.TrimPrefix(futures[0], "*") + "\n"
	}
	return bracketed(indent, "return [", futures, "]")
}

// futuresOf spells a site's futures as an item of a list, for a site that waits for them.
func futuresOf(s, waiting *site) string {
	if s.loop != nil && (waiting == nil || waiting.loop != s.loop) {
		return "*" + s.future + "s"
	} else if s.Mapped {
		return "*" + s.future
	}
	return s.future
}

func (w *flowWriter) submitAll(sites []*site, indent string) {
	for i, s := range sites {
		if w.done[s] {
			continue
		} else if s.loop != nil {
			w.submitLoop(s.loop, indent)
		} else {
			w.submit(s, indent)
		}
		// All that does not depend on a gate has been submitted when the rank goes up.
		if i+1 < len(sites) && sites[i+1].rank > s.rank {
			if at := slices.IndexFunc(sites, func(gate *site) bool { return gate.isGate() && gate.rank == s.rank }); at >= 0 {
				w.writeGate(sites[at], indent)
			}
		}
	}
}

func (w *flowWriter) submitLoop(l *loop, indent string) {
	members := slices.DeleteFunc(slices.Clone(w.order), func(s *site) bool { return s.loop != l })
	isGathered := func(s *site) bool {
		return len(s.downstream) == 0 || slices.ContainsFunc(s.downstream, func(next *site) bool { return next.loop != l })
	}
	w.WriteString(indented(members[0].comments, indent))
	members[0].comments = nil
	for _, s := range members {
		if isGathered(s) {
			w.WriteString(indent + s.future + "s = []\n")
		}
	}
	inner := indent + "    "
	w.WriteString(indent + "for " + w.text(l.target) + " in " + shifted(w.moved(l.iter), indent) + ":\n")
	for _, line := range l.lines {
		w.WriteString(inner + shifted(w.moved(line), inner) + "\n")
	}
	for _, s := range members {
		if w.submit(s, inner); isGathered(s) {
			w.WriteString(inner + s.future + "s.append(" + s.future + ")\n")
		}
	}
}

func (w *flowWriter) writeGate(gate *site, indent string) {
	if gate.branch == nil {
		w.WriteString(indent + "if not " + gate.future + ".result():\n" + returned(indent+"    ", append(slices.Clone(w.leaves), gate.future)))
		return
	}
	b := gate.branch
	b.ends = w.freshGlobal("taken", "_branch")
	w.WriteString(indent + b.ends + " = []\n")
	leaves, keyword, choice := w.leaves, "if ", w.freshGlobal("choice", "_made")
	w.WriteString(indent + choice + " = " + gate.future + ".result()\n")
	for _, a := range b.arms {
		w.WriteString(indent + keyword + choice + " == " + quote(a.choice) + ":\n")
		var ends []string
		for _, s := range a.sites {
			w.submit(s, indent+"    ")
		}
		for _, s := range a.ends {
			ends = append(ends, futuresOf(s, nil))
		}
		w.WriteString(bracketed(indent+"    ", b.ends+" = [", ends, "]"))
		keyword = "elif "
	}
	if w.leaves = leaves; b.join == nil {
		w.leaves = append(w.leaves, gate.future, "*"+b.ends)
	}
}

func (w *flowWriter) submit(s *site, indent string) {
	w.done[s] = true
	c := w.callees[s]
	arguments := c.arguments()
	if waits := w.waitsOf(s); waits != "" {
		arguments = append(arguments, "wait_for="+waits)
	}
	w.WriteString(indented(s.comments, indent))
	name := s.name
	if c.options != nil {
		name = strings.TrimSuffix(strings.TrimPrefix(wrapped(indent, name+".with_options", c.options, ""), indent), "\n")
	}
	method := map[bool]string{true: ".map", false: ".submit"}[s.Mapped]
	w.WriteString(wrapped(indent, s.future+" = "+name+method, arguments, ""))
	if len(s.downstream) == 0 {
		w.leaves = append(w.leaves, futuresOf(s, nil))
	}
}

// waitsOf spells the futures that a site waits for and is not given, by its trigger rule.
func (w *flowWriter) waitsOf(s *site) string {
	var waits []string
	for _, earlier := range s.upstream {
		if !slices.Contains(w.passed[s], earlier) {
			waits = append(waits, futuresOf(earlier, s))
		}
	}
	list := func(items ...string) string {
		if len(items) == 1 && strings.HasPrefix(items[0], "*") {
			return items[0][1:]
		}
		return strings.TrimSpace(bracketed("", "[", items, "]"))
	}
	if gate := w.branchJoinedBy(s); gate != nil {
		if waits = []string{gate.future, "*" + gate.branch.ends}; s.TriggerRule == dag.NoneFailedMinOneSuccess && slices.Contains(s.upstream, gate) {
			return list(gate.future, w.spellPlain("allow_skip")+"("+gate.branch.ends+")")
		}
	}
	switch {
	case waits == nil:
		return ""
	case s.TriggerRule == dag.NoneFailed:
		return w.spellPlain("allow_skip") + "(" + list(waits...) + ")"
	case s.TriggerRule == dag.AllDone:
		for i, future := range waits {
			waits[i] = w.spellOwn("prefect", "allow_failure") + "(" + strings.TrimPrefix(future, "*") + ")"
		}
	}
	return list(waits...)
}

// inFlow spells an input where the flow submits a site, and notes the futures that Prefect will see.
func (p *plainFlow) inFlow(s *site, in input) string {
	if in.from == nil {
		p.variables[in.variable] = true
		return in.variable
	} else if in.key != "" {
		return in.entryOf(in.from.future + ".result()")
	}
	p.passed[s] = append(p.passed[s], in.from)
	return in.from.future
}

// canWaitFor reports whether the flow loses nothing if it stops until a site has ended, and ends if that failed.
func (p *plainFlow) canWaitFor(s *site) bool {
	before, after := p.DAG.Ancestors(s.ID), p.DAG.Descendants(s.ID)
	return s.loop == nil && allOf(p.order, func(other *site) bool {
		return other == s || before[other.ID] || after[other.ID] && other.TriggerRule == dag.AllSuccess
	})
}

// nameFutures keeps the variable that held the result of a @task, where it is free.
func (p *plainFlow) nameFutures() {
	for _, s := range p.order {
		name := ""
		if assign, ok := p.Parent(s.call).(*syntax.Assign); ok && s.loop == nil && s.Decorator != "" {
			name = syntax.LastName(assign.Targets[0])
		}
		if s.loop != nil {
			s.future = p.freshGlobal(s.name+"_future", "")
			p.globals[s.future+"s"] = true
		} else {
			s.future = p.freshGlobal(cmp.Or(name, s.name), map[bool]string{true: "_futures", false: "_future"}[s.Mapped])
		}
	}
}
