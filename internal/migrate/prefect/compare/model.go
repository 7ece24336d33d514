package compare

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/taskcode"
)

// A model is a DAG with what is needed to play its runs.
type model struct {
	*dag.DAG
	read  *reader.Result
	tasks []*task // upstream first
	byID  map[string]*task
	// isConverted is set while it is held against a flow with the task runner that convert gives.
	isConverted bool
}

type task struct {
	*dag.Task
	up, down []*task
	index    int
	// many is set if a run may have any number of it.
	many bool
	// mappedGroup is the nearest mapped group around it.
	mappedGroup string
	// function is its python_callable, if that is the user's.
	function *callable
	// pulls are the tasks whose XComs it reads. Those whose result its callable
	// takes are also listed by the call, and by the variable that gets it.
	pulls    []string
	pulledAt map[syntax.Node]string
	pulledAs map[string]string
	// variable is what the DAG's file calls it.
	variable string

	role role
	// choices are the sets of children that a branch follows. Unless
	// choicesKnown, they are a guess: each child alone.
	choices      [][]*task
	choicesKnown bool
}

// A role says how a task can keep others from running.
type role uint8

const (
	ordinary role = iota
	brancher      // follows some of its children
	gate          // can skip everything downstream
	weakGate      // can skip its children, whose own children follow their rules
	skipper       // can end as skipped itself
)

func newModel(d *dag.DAG, read *reader.Result) *model {
	byID, index := map[string]*task{}, taskcode.New(read)
	m := &model{DAG: d, read: read, byID: byID}
	source := m.source()
	for i, t := range d.Ordered() {
		byID[t.ID] = &task{Task: t, index: i, many: t.Mapped}
		m.tasks = append(m.tasks, byID[t.ID])
	}
	groups := map[string]*dag.Group{}
	for _, g := range d.Groups {
		groups[g.ID] = g
	}
	for _, t := range m.tasks {
		for _, id := range t.Downstream {
			// An edge that points backwards closes a cycle, which Airflow would refuse.
			if child := byID[id]; child != nil && child.index > t.index {
				t.down, child.up = append(t.down, child), append(child.up, t)
			}
		}
		for g := groups[t.Group]; g != nil; g = groups[g.Parent] {
			if g.Mapped {
				t.many, t.mappedGroup = true, cmp.Or(t.mappedGroup, g.ID)
			}
		}
		t.function = callableOf(read, t.argument("python_callable").Code)
		t.findPulls(index.Task(d, t.Task))
		if t.File == "" && t.Place.Start <= len(source) {
			before := source[:t.Place.Start]
			if fields := strings.Fields(strings.Replace(before[strings.LastIndexByte(before, '\n')+1:], "=", " = ", 1)); len(fields) == 2 && fields[1] == "=" {
				t.variable = fields[0]
			}
		}
		t.findRole(index.Task(d, t.Task))
	}
	return m
}

// source is the text of the DAG's file.
func (m *model) source() string {
	if tree := m.read.Module(m.File); tree != nil {
		return tree.File.Text
	}
	return ""
}

func (t *task) argument(name string) dag.Value {
	if a := t.Arguments.Get(name); a != nil {
		return a.Value
	}
	return dag.Value{Kind: dag.KindNone}
}

// source is the text of the task's callable.
func (t *task) source() string {
	if t.function == nil {
		return ""
	}
	return t.function.tree.File.Slice(t.function.Node.Range())
}

// isEmpty reports whether the task does nothing, so that a flow may leave it out.
func (t *task) isEmpty() bool { return t.Operator == "EmptyOperator" || t.Operator == "DummyOperator" }

func (t *task) findRole(code taskcode.Task) {
	softFail, _ := t.argument("soft_fail").Bool()
	ignoreRules, stated := t.argument("ignore_downstream_trigger_rules").Bool()
	switch {
	case len(t.down) == 0:
	case t.Is("LatestOnlyOperator"):
		t.role = weakGate
	case t.Is("ShortCircuitOperator") || t.Decorator == "task.short_circuit":
		if t.role = gate; stated && !ignoreRules {
			t.role = weakGate
		}
	case strings.HasPrefix(t.Decorator, "task.branch") || slices.ContainsFunc(t.Classes, func(class string) bool {
		return strings.HasPrefix(class, "airflow.") && strings.Contains(leaf(class), "Branch")
	}):
		t.role = brancher
		t.findChoices(code.Choices())
	case softFail, strings.Contains(t.source(), "AirflowSkipException"), strings.Contains(t.argument("bash_command").Text, "exit 99"),
		t.argument("skip_on_exit_code").Kind != dag.KindNone:
		t.role = skipper
	}
}

func (t *task) findChoices(all []taskcode.Choice) {
	choices, known := taskcode.Distinct(all)
	t.choicesKnown = known
	for _, choice := range choices {
		children, ok := t.children(choice.Names)
		t.choices, t.choicesKnown = append(t.choices, children), t.choicesKnown && ok
	}
	if !t.choicesKnown {
		t.choices = nil
		for _, child := range t.down {
			t.choices = append(t.choices, []*task{child})
		}
		if len(t.down) == 1 {
			t.choices = append(t.choices, nil)
		}
	}
}

// children finds the direct downstream tasks with these ids, or in groups with them.
func (t *task) children(ids []string) (found []*task, ok bool) {
	used := map[string]bool{}
	for _, child := range t.down {
		if i := slices.IndexFunc(ids, func(id string) bool { return child.ID == id || strings.HasPrefix(child.ID, id+".") }); i >= 0 {
			found, used[ids[i]] = append(found, child), true
		}
	}
	return found, len(used) == len(ids)
}

// literals lists the strings and whole numbers within a value.
func literals(v dag.Value) (found []string) {
	v.Walk(func(part dag.Value) bool {
		if part.Text != "" && (part.Kind == dag.KindString || part.Kind == dag.KindInt || part.Kind == dag.KindUnknown) {
			found = append(found, part.Text)
		}
		return true
	})
	return found
}

// below returns the ids of the tasks downstream of any of these.
func (m *model) below(tasks ...*task) map[string]bool { return m.Descendants(taskIDs(tasks)...) }

func taskIDs(tasks []*task) []string {
	names := make([]string, len(tasks))
	for i, t := range tasks {
		names[i] = t.ID
	}
	return names
}

// leaf is a name without its groups or modules.
func leaf(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }
