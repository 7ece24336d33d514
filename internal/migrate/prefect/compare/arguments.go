package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/prose"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// A mismatch is an argument that is not surely the same on both sides. Its message
// names the argument and never its value, which may be a secret.
type mismatch struct {
	agreement
	message string
}

// checkArguments requires each argument of a task to be found in its call, and each argument of the call in the task.
func (c *comparison) checkArguments() {
	for _, t := range c.tasks {
		if len(c.steps[t]) == 0 || t.isEmpty() {
			continue
		}
		switch instances, known := c.instances(t); {
		case !known:
			c.out.unknown(c.line(t), "the items that %s is mapped over were not compared, as there are too many or several lists of unknown length", t.ID)
		case t.many:
			c.checkMapped(t, instances)
		default:
			for _, s := range c.steps[t] {
				c.report(t, s, c.mismatches(t, instances[0], s))
			}
		}
	}
	c.leaveUnchecked("the clients and blocks that are given to %s", c.withResources)
	params := c.params(nil)
	for _, f := range c.graph.Defaults.Fields {
		if want, ok := params.Field(f.Name); ok && agree(want, c.given(f.Value)) == different {
			c.differ(ChangedArgument, nil, nil, c.graph.Flow.Line, "the parameter %s has another default than the DAG's param", f.Name)
		}
	}
}

func (c *comparison) report(t *task, s *flow.Step, mismatches []mismatch) {
	for _, m := range mismatches {
		if slices.ContainsFunc(c.differences, func(d Difference) bool { return d.Kind == LostValue && d.Task == t.ID }) {
			return
		} else if m.agreement == different {
			c.differ(ChangedArgument, t, nil, s.Line, "%s", m.message)
		} else {
			c.out.unknown(s.Line, "%s", m.message)
		}
	}
}

// checkMapped gives each instance a step of its own.
func (c *comparison) checkMapped(t *task, instances []instance) {
	steps := slices.Clone(c.instanceSteps(t))
	first, count, counted := steps[0], len(instances), true
	if len(instances) > 0 {
		if over := instances[0].uncounted(); over != nil {
			// It has an instance for each item of another task's result, or for each instance of that task.
			if from := c.byID[over.Text]; over.Kind == dag.KindOutput && from != nil && from.many && len(c.steps[from]) > 0 {
				count, counted = count*len(c.instanceSteps(from)), !c.instanceSteps(from)[0].Repeated
				instances = slices.Repeat(instances, len(c.instanceSteps(from)))
			} else {
				counted = false
			}
		}
	}
	repeated := slices.ContainsFunc(steps, func(s *flow.Step) bool { return s.Repeated })
	inGroupOnly := !t.Mapped && count == 1 && counted // Its group sets the number, and none of its arguments shows it.
	switch {
	case counted && !repeated && !inGroupOnly && count != len(steps):
		c.differ(ChangedItems, t, nil, first.Line, "%s runs for %s in Airflow, and for %d here", t.ID, prose.Count(count, "item"), len(steps))
		return
	case counted == repeated || count != len(steps) || len(instances) > 0 && instances[0].uncounted() != nil && hasRepeats(steps):
		c.out.unknown(first.Line, "it is not known whether %s runs for the same items as in Airflow", t.ID)
		return
	}
	var unmatched []instance
	for _, in := range instances {
		if i := slices.IndexFunc(steps, func(s *flow.Step) bool { return len(c.mismatches(t, in, s)) == 0 }); i >= 0 {
			steps = slices.Delete(steps, i, i+1)
		} else if unmatched = append(unmatched, in); len(unmatched) > 8 {
			break // Each costs a look at every step.
		}
	}
	if len(unmatched) == 0 {
		return
	}
	// It surely differs only if no step that is left could be this instance.
	nearest := slices.MinFunc(steps, func(a, b *flow.Step) int {
		return cmp.Compare(worst(c.mismatches(t, unmatched[0], a)), worst(c.mismatches(t, unmatched[0], b)))
	})
	c.report(t, nearest, c.mismatches(t, unmatched[0], nearest))
}

func worst(mismatches []mismatch) (verdict agreement) {
	for _, m := range mismatches {
		verdict = max(verdict, m.agreement)
	}
	return verdict
}

// uncounted is the value of unknown length that the instance stands for each item of, or nil.
func (in instance) uncounted() *dag.Value {
	for _, f := range slices.Concat(in.arguments, in.settings) {
		if isEach(f.Value) {
			return &f.Value.Items[0]
		}
	}
	return nil
}

// hasRepeats reports whether two steps are given the same results.
func hasRepeats(steps []*flow.Step) bool {
	seen := map[string]bool{}
	for _, s := range steps {
		key, takesResults := fmt.Sprint(s.Literals), false
		for _, a := range s.Uses[0] {
			key, takesResults = key+a.Value.String(), takesResults || len(outputs(a.Value)) > 0
		}
		if takesResults && seen[key] {
			return true
		}
		seen[key] = true
	}
	return false
}

func (c *comparison) mismatches(t *task, in instance, s *flow.Step) (all []mismatch) {
	isInner := standsFor(s.Inner, t)
	if isInner {
		inner := *s
		inner.Uses, inner.Code, inner.WithContext = s.Inner.Uses, s.Inner.Code, s.Inner.WithContext
		s = &inner
	}
	for _, use := range s.Uses {
		m := &argumentMatch{comparison: c, task: t, step: s, instance: in, wanted: slices.Clone(in.arguments), isInner: isInner}
		for _, a := range use {
			a.Value = c.rendered(t, c.given(a.Value))
			m.given = append(m.given, a)
		}
		if s.Kind == flow.Inline && t.Is("TriggerDagRunOperator") {
			m.asRunDeployment()
		}
		m.checkKeywordsRead()
		m.byName()
		m.byPosition()
		m.byValue()
		all = append(all, m.found...)
	}
	return all
}

// standsFor reports whether the one call of a converted task is what the DAG's task did: its operator, or its callable.
func standsFor(inner *flow.Inner, t *task) bool {
	if inner == nil || inner.IsStep {
		return inner != nil && !t.hasCallable()
	}
	return leaf(t.argument("python_callable").Text) == inner.Function
}

// An argumentMatch crosses off the arguments of one task instance and one call against each other.
type argumentMatch struct {
	*comparison
	task     *task
	step     *flow.Step
	instance instance
	// isInner is set if the call is the one inside a converted task, which has all the arguments or lacks them.
	isInner bool
	// wanted and given are those that are left.
	wanted []dag.Field
	given  []flow.Argument
	found  []mismatch
	// used are the texts that were found within an operator's arguments.
	used []string
}

func (m *argumentMatch) add(verdict agreement, format string, args ...any) {
	if verdict != same {
		m.found = append(m.found, mismatch{verdict, fmt.Sprintf(format, args...)})
	}
}

func (m *argumentMatch) hold(name string, want, got dag.Value) {
	switch verdict := agree(want, got); verdict {
	case different:
		m.add(verdict, "%s is given another %s than in Airflow (line %d of the DAG)", m.task.ID, cmp.Or(name, "argument"), m.task.Line)
	case unsure:
		m.add(verdict, "it is not known whether %s is given the same %s as in Airflow", m.task.ID, cmp.Or(name, "arguments"))
	}
}

// asRunDeployment puts the arguments of run_deployment into the terms of a TriggerDagRunOperator.
func (m *argumentMatch) asRunDeployment() {
	waits := true
	m.given = slices.DeleteFunc(m.given, func(a flow.Argument) bool {
		waits = waits && (a.Name != "timeout" || a.Value.Text != "0")
		return a.Name == "timeout"
	})
	for i, a := range m.given {
		if name, _, _ := strings.Cut(a.Value.Text, "/"); a.Value.Kind == dag.KindString && (i == 0 && a.Name == "" || a.Name == "name") {
			m.given[i] = flow.Argument{Name: "trigger_dag_id", Value: text(name)}
			if target := m.task.argument("trigger_dag_id"); core(name) == core(target.Text) {
				m.given[i].Value = text(target.Text)
			}
		} else if a.Name == "parameters" {
			m.given[i].Name = "conf"
		}
	}
	if m.task.has("conf") && !slices.ContainsFunc(m.given, func(a flow.Argument) bool { return a.Name == "conf" }) {
		m.add(different, "%s passes on a conf in Airflow, and no parameters here", m.task.ID)
	}
	m.add(differsIf(waits != m.task.has("wait_for_completion")), "%s waits for the other run on one side only; run_deployment does unless its timeout is 0", m.task.ID)
	if waits {
		m.add(unsure, "%s fails if the other run does, and run_deployment only returns its state; check that the flow looks at that", m.task.ID)
	}
}

// checkKeywordsRead looks for what the flow's function takes from its **kwargs, which Airflow filled with the context.
func (m *argumentMatch) checkKeywordsRead() {
	if m.step.Code == nil || m.step.WithContext || signatureOf(m.step.Code.Node).KwArg == nil {
		return
	}
	syntax.Inspect(m.step.Code.Node, func(n syntax.Node) bool {
		mapping, entry := taskcode.Entry(n)
		key, isConstant := syntax.StringOf(entry)
		if name, ok := mapping.(*syntax.Name); ok && isConstant && name.ID == signatureOf(m.step.Code.Node).KwArg.Name &&
			!slices.ContainsFunc(m.given, func(a flow.Argument) bool { return a.Name == key || a.Name == "**" }) {
			m.add(unsure, "%s reads %s from its keywords, and is not given it here", m.task.ID, key)
		}
		return true
	})
}

func (m *argumentMatch) byName() {
	m.given = slices.DeleteFunc(m.given, func(a flow.Argument) bool {
		i := slices.IndexFunc(m.wanted, func(f dag.Field) bool { return a.Name != "" && f.Name == a.Name })
		if i < 0 && !m.task.hasCallable() {
			i = m.abbreviated(a.Name)
		}
		if i < 0 {
			want, filled := m.filledIn(a)
			if filled {
				m.hold(a.Name, want, a.Value)
			}
			return filled
		}
		// The function may add the rest, as to a command.
		if !m.task.hasCallable() && !m.isInner && isPartOf(a.Value, m.wanted[i].Value) {
			return false
		}
		m.hold(m.wanted[i].Name, m.wanted[i].Value, a.Value)
		m.wanted = slices.Delete(m.wanted, i, i+1)
		return true
	})
}

// abbreviated finds the one argument of an operator whose name ends in this one, as bash_command does in command.
func (m *argumentMatch) abbreviated(name string) (found int) {
	found = -1
	for i, f := range m.wanted {
		if name != "" && strings.HasSuffix(f.Name, "_"+name) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// filledIn gives what Airflow has under the name of an argument, though the DAG's author did not pass it.
func (m *argumentMatch) filledIn(a flow.Argument) (dag.Value, bool) {
	t := m.task
	if id := t.pulledAs[a.Name]; id != "" {
		return dag.Value{Kind: dag.KindOutput, Text: id}, !slices.Equal(outputs(a.Value), []string{id}) || a.Value.Kind == dag.KindUnknown
	}
	declared := slices.Contains(t.parameters(), a.Name)
	if a.Default && !declared {
		return dag.Value{}, false
	}
	if value, inContext := m.context(t, a.Name); inContext {
		if a.Name == "params" && a.Value.Kind == dag.KindDict { // The flow need only pass those that the task reads.
			value.Fields = slices.DeleteFunc(value.Fields, func(f dag.Field) bool {
				_, passed := a.Value.Field(f.Name)
				return !passed && !strings.Contains(t.source(), f.Name)
			})
		}
		return value, true
	}
	if defaults := m.Arguments.Get("default_args"); declared && defaults != nil && t.Decorator != "" {
		if value, ok := defaults.Value.Field(a.Name); ok {
			return m.received(t, value, true), true
		}
	}
	if declared {
		if value, ok := t.function.Default(a.Name); ok && value.Kind != dag.KindNone {
			return m.received(t, value, false), true
		}
	}
	if value, isParam := m.context(t, "params", a.Name); isParam {
		return value, true
	}
	if own := t.Arguments.Get(a.Name); own != nil && a.Name == "do_xcom_push" {
		return own.Value, true
	}
	i := slices.IndexFunc(m.instance.settings, func(f dag.Field) bool { return f.Name == a.Name })
	if i < 0 {
		return dag.Value{}, false
	}
	return m.instance.settings[i].Value, true
}

// byPosition pairs up the arguments of a function whose parameters were only renamed, or have no names.
func (m *argumentMatch) byPosition() {
	passed := slices.DeleteFunc(slices.Clone(m.given), func(a flow.Argument) bool { return a.Default })
	if !m.task.hasCallable() || len(m.wanted) == 0 || len(passed) != len(m.wanted) {
		return
	}
	names := m.task.parameters()
	position := func(f dag.Field) int { return (slices.Index(names, f.Name) + len(names) + 1) % (len(names) + 1) }
	slices.SortStableFunc(m.wanted, func(a, b dag.Field) int { return position(a) - position(b) })
	sameSignature := m.step.Code != nil && len(parametersOf(m.step.Code.Node)) == len(names)
	for i, f := range m.wanted {
		if !sameSignature && agree(f.Value, passed[i].Value) != same {
			return // Positions say nothing, so byValue must find them.
		}
	}
	for i, f := range m.wanted {
		m.hold(f.Name, f.Value, passed[i].Value)
	}
	m.wanted, m.given = nil, nil
}

// byValue looks for what is left of each side in the other, whatever it is named there.
func (m *argumentMatch) byValue() {
	var places []int
	pulled := 0
	for _, a := range m.given {
		i := slices.IndexFunc(m.wanted, func(f dag.Field) bool { return agree(f.Value, a.Value) == same })
		switch {
		case i >= 0:
			name := m.wanted[i].Name
			places = append(places, slices.IndexFunc(m.instance.arguments, func(f dag.Field) bool { return f.Name == name })*maxTextPlace)
			m.wanted = slices.Delete(m.wanted, i, i+1)
		case a.Default:
		case !m.isAccountedFor(a.Value, &places):
			m.add(unsure, "%s is given %s here, and no such value was found in the DAG's task (its line %d)", m.task.ID, cmp.Or(a.Name, "an argument"), m.task.Line)
		case m.task.pulledAs[a.Name] == "" && slices.ContainsFunc(outputs(a.Value), func(id string) bool { return slices.Contains(m.task.pulls, id) }):
			pulled++
		}
	}
	if pulled > 1 || !slices.IsSorted(places) {
		m.add(unsure, "it is not known which argument of %s is which; name its parameters as in the DAG", m.task.ID)
	}
	for _, f := range m.wanted {
		if m.isInner && f.Name != "provide_context" || !m.isInner && !m.isInCode(f.Value) {
			m.add(unsure, "%s has the argument %s in Airflow, which was not found here", m.task.ID, cmp.Or(f.Name, "by position"))
		}
	}
}
