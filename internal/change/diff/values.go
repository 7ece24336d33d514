package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"dagwright/internal/dag"
	"dagwright/internal/redact"
)

const (
	longestValue    = 160 // characters
	mostPatchLines  = 30
	maxPatchedBytes = 1 << 20

	hiddenDifference = "it differs in a part that is masked or not known"
)

// shownOtherwise names the arguments whose effect is an id, a group or a property.
func shownOtherwise(name string) bool {
	return name == "task_id" || name == "dag" || name == "task_group" || name == "trigger_rule"
}

func argumentNames(before, after dag.Arguments) (names []string) {
	names = make([]string, 0, len(before)+len(after))
	for _, arguments := range []dag.Arguments{before, after} {
		for i := range arguments {
			names = append(names, arguments[i].Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *comparison) taskArguments(p dagPair, before, after *dag.Task) (changes []Change) {
	for _, name := range argumentNames(before.Arguments, after.Arguments) {
		old, current := before.Arguments.Get(name), after.Arguments.Get(name)
		passesOn := name == "op_args" || name == "op_kwargs"
		if passesOn && isEmpty(old) && isEmpty(current) || c.taskSpellsOut(name, before, after) {
			continue
		}
		if inside := c.argument(p, before, after, name, old, current); !shownOtherwise(name) {
			changes = append(changes, inside...)
		}
		if old != nil && current != nil && (old.Via == dag.ViaExpand) != (current.Via == dag.ViaExpand) && before.Mapped == after.Mapped {
			changes = append(changes, Change{Name: name + " expanded", Before: fmt.Sprint(old.Via == dag.ViaExpand), After: fmt.Sprint(current.Via == dag.ViaExpand)})
		}
	}
	return c.ownOperator(p, before, after, changes)
}

func isEmpty(a *dag.Argument) bool {
	return a == nil || (a.Value.Kind == dag.KindList || a.Value.Kind == dag.KindDict) && len(a.Value.Items)+len(a.Value.Fields) == 0 && a.Value.Doubt == nil
}

// ownOperator adds the changes to the user's own operator class, and to the attributes
// of the task. Those mostly repeat the arguments, so they count only if nothing else differs.
func (c *comparison) ownOperator(p dagPair, before, after *dag.Task, changes []Change) []Change {
	old, current := c.before.Operator(before), c.after.Operator(after)
	if before.Kind() == after.Kind() {
		w := c.newWalk(p, before, after, "operator")
		w.uses(&piece{uses: w.old.classes(old.Own)}, &piece{uses: w.new.classes(current.Own)}, true, surely)
		changes = append(changes, w.changes...)
	}
	if changes != nil || before.ID != after.ID || before.Kind() != after.Kind() {
		return changes
	}
	oldAttributes, attributes := asArguments(old.Attributes), asArguments(current.Attributes)
	for _, name := range argumentNames(oldAttributes, attributes) {
		changes = append(changes, c.argument(p, before, after, name, oldAttributes.Get(name), attributes.Get(name))...)
	}
	return changes
}

func asArguments(fields []dag.Field) (arguments dag.Arguments) {
	for _, f := range fields {
		arguments = append(arguments, dag.Argument{Name: f.Name, Value: f.Value})
	}
	return arguments
}

// identity is the same for values that share their parts, as the tasks of a loop do.
type identity struct {
	kind   dag.Kind
	text   string
	items  *dag.Value
	fields *dag.Field
	size   int
	code   *dag.Code
	doubt  *dag.Doubt
}

func identify(v dag.Value) identity {
	id := identity{kind: v.Kind, text: v.Text, size: len(v.Items) + len(v.Fields), code: v.Code, doubt: v.Doubt}
	if len(v.Items) > 0 {
		id.items = &v.Items[0]
	}
	if len(v.Fields) > 0 {
		id.fields = &v.Fields[0]
	}
	return id
}

type changeKey struct {
	name          string
	before, after identity
	secret        bool
}

// argument compares one argument, which either side may lack, and what lies behind it. The tasks are nil for a DAG's.
func (c *comparison) argument(p dagPair, oldTask, task *dag.Task, name string, before, after *dag.Argument) []Change {
	changes := c.argumentValues(name, before, after)
	if before == nil || after == nil {
		return changes
	}
	w := c.newWalk(p, oldTask, task, name)
	if changes == nil && hasUnknown(after.Value) {
		changes = w.expressions(before, after)
	}
	return w.arguments(oldTask, task, before, after, changes)
}

func (c *comparison) argumentValues(name string, before, after *dag.Argument) []Change {
	key := changeKey{name: name, secret: redact.SensitiveKey(name)}
	var old, current *dag.Value
	if before != nil {
		old, key.before, key.secret = &before.Value, identify(before.Value), key.secret || namesSecret(before.Expr)
	}
	if after != nil {
		current, key.after, key.secret = &after.Value, identify(after.Value), key.secret || namesSecret(after.Expr)
	}
	changes, done := c.changes[key]
	if !done {
		changes = c.values(name, old, current, key.secret)
		c.changes[key] = changes
	}
	return changes
}

// expressions compares how two unknown values are written. An unknown keeps
// only where it arose, not what was done to it on the way here.
func (w *walk) expressions(before, after *dag.Argument) []Change {
	a, b := w.old.at(before.Written), w.new.at(after.Written)
	if a == nil || b == nil || a.filled().shape == b.filled().shape {
		return nil
	}
	// What TaskFlow is called with has the place of the whole call, which is more than the argument.
	if w.owner == "op_args" || w.owner == "op_kwargs" || w.owner == "python_callable" {
		return nil
	}
	unknown := func(text string) *dag.Value { return &dag.Value{Doubt: &dag.Doubt{Expr: squeeze(text)}} }
	isSecret := redact.SensitiveKey(w.owner) || namesSecret(before.Expr) || namesSecret(after.Expr)
	return w.values(w.owner, unknown(w.before.textAt(before.Written)), unknown(w.after.textAt(after.Written)), isSecret)
}

func hasUnknown(v dag.Value) bool {
	return !v.Walk(func(part dag.Value) bool { return part.Kind != dag.KindUnknown })
}

// squeeze drops what a formatter changes in an expression.
func squeeze(expr string) string {
	expr = strings.Join(strings.Fields(expr), " ")
	for _, layout := range [][2]string{{"'", `"`}, {"( ", "("}, {"[ ", "["}, {"{ ", "{"}, {", )", ")"}, {", ]", "]"}, {", }", "}"}, {" )", ")"}, {" ]", "]"}, {" }", "}"}} {
		expr = strings.ReplaceAll(expr, layout[0], layout[1])
	}
	return expr
}

// values goes down into dicts, objects and lists of them, to name just the parts that differ.
func (c *comparison) values(name string, before, after *dag.Value, secret bool) (changes []Change) {
	switch {
	case before != nil && after != nil && c.same(*before, *after):
		return nil
	case secret:
		return []Change{{Name: name, Before: maskedIfSet(before), After: maskedIfSet(after)}}
	case before == nil || after == nil || before.Kind != after.Kind || !c.sameDoubt(before.Doubt, after.Doubt):
	case before.Code != nil && after.Code != nil:
		return []Change{c.textChange(name, codeText(before.Code), codeText(after.Code))}
	case before.Kind == dag.KindString && strings.Contains(strings.TrimSpace(before.Text+after.Text), "\n"):
		return []Change{c.textChange(name, c.relocate(before.Text), after.Text)}
	case before.Text == after.Text && len(before.Items) == len(after.Items) && before.Kind != dag.KindTime &&
		!slices.ContainsFunc(after.Items, func(item dag.Value) bool { return len(item.Fields) == 0 }):
		return c.parts(name, *before, *after)
	}
	old, current := c.show(before), c.show(after)
	if len(old)+len(current) > longestValue && before != nil && after != nil && before.Kind == dag.KindList && after.Kind == dag.KindList {
		return []Change{c.textChange(name, c.itemLines(*before), c.itemLines(*after))}
	}
	old, current = abbreviate(old, current)
	return []Change{{Name: name, Before: old, After: current}}
}

func maskedIfSet(v *dag.Value) string {
	if v == nil {
		return ""
	}
	return redact.Mask
}

func (c *comparison) parts(name string, before, after dag.Value) (changes []Change) {
	for i := range after.Items {
		changes = append(changes, c.values(fmt.Sprintf("%s[%d]", name, i), &before.Items[i], &after.Items[i], false)...)
	}
	old, current, seen := fieldsByName(before), fieldsByName(after), map[string]bool{}
	oldIsSecret, isSecret := secretFields(before), secretFields(after)
	for _, f := range slices.Concat(after.Fields, before.Fields) {
		if !seen[f.Name] {
			seen[f.Name] = true
			changes = append(changes, c.values(name+"."+c.secrets.text(f.Name), old[f.Name], current[f.Name], oldIsSecret(f.Name) || isSecret(f.Name))...)
		}
	}
	return changes
}

func fieldsByName(v dag.Value) map[string]*dag.Value {
	fields := make(map[string]*dag.Value, len(v.Fields))
	for i, f := range v.Fields {
		fields[f.Name] = &v.Fields[i].Value
	}
	return fields
}

// relocate makes a path into the old version read as one into the new.
func (c *comparison) relocate(text string) string {
	if c.oldFolder == c.newFolder || !strings.Contains(text, c.oldFolder) {
		return text
	}
	if strings.HasPrefix(c.newFolder, c.oldFolder) { // the longer one goes first, and stays
		return strings.NewReplacer(c.newFolder, c.newFolder, c.oldFolder, c.newFolder).Replace(text)
	}
	return strings.ReplaceAll(text, c.oldFolder, c.newFolder)
}

func (c *comparison) same(a, b dag.Value) bool {
	switch {
	case a.Kind != b.Kind || len(a.Items) != len(b.Items) || len(a.Fields) != len(b.Fields) || !c.sameDoubt(a.Doubt, b.Doubt):
		return false
	case a.Code != nil && b.Code != nil:
		return a.Code.Source == b.Code.Source || c.before.shapeOf(a) == c.after.shapeOf(b)
	case a.Kind == dag.KindOutput:
		a.Text = cmp.Or(c.newID[a.Text], a.Text)
	case a.Kind == dag.KindObject: // a class that has moved to another module is the same class
		a.Text, b.Text = a.Text[strings.LastIndexByte(a.Text, '.')+1:], b.Text[strings.LastIndexByte(b.Text, '.')+1:]
	}
	if a.Text != b.Text && c.relocate(a.Text) != b.Text {
		return false
	}
	if len(a.Items)+len(a.Fields) == 0 {
		return true
	}
	key := [2]identity{identify(a), identify(b)}
	verdict, done := c.verdicts[key]
	if !done {
		fields := fieldsByName(b)
		verdict = slices.EqualFunc(a.Items, b.Items, c.same) &&
			!slices.ContainsFunc(a.Fields, func(f dag.Field) bool { return fields[f.Name] == nil || !c.same(f.Value, *fields[f.Name]) })
		c.verdicts[key] = verdict
	}
	return verdict
}

func (c *comparison) sameDoubt(a, b *dag.Doubt) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && (a.Expr == b.Expr || squeeze(a.Expr) == squeeze(b.Expr))
}

// codeText is a function as if it stood at the left margin, so that moving it is no change.
func codeText(code *dag.Code) string {
	lines := strings.Split(unixLines(code.Source), "\n")
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		lines[i] = strings.TrimRight(line[min(indent, max(code.Place.Column-1, 0)):], " \t")
	}
	return strings.Join(lines, "\n")
}

// show returns a masked value as Python would print it, with what it rests on if that is assumed.
func (c *comparison) show(v *dag.Value) string {
	if v == nil {
		return ""
	}
	text := c.secrets.value(*v).String()
	if v.Doubt != nil && v.Doubt.Expr != "" && (v.Kind != dag.KindUnknown || v.Text != "") {
		text += " (from " + c.secrets.expression(v.Doubt.Expr) + ")"
	}
	return c.relocate(c.secrets.text(text))
}

// itemLines writes a list with one item on each line.
func (c *comparison) itemLines(list dag.Value) string {
	var lines []string
	for _, item := range c.secrets.value(list).Items {
		lines = append(lines, c.relocate(item.String()))
	}
	return strings.Join(lines, "\n")
}

// abbreviate cuts two long texts down to where they start to differ.
func abbreviate(before, after string) (string, string) {
	a, b := []rune(before), []rune(after)
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	cut := func(text []rune) string {
		if max(len(a), len(b)) > longestValue && shared > longestValue/2 {
			text = append([]rune{'…'}, text[shared-longestValue/4:]...)
		}
		if len(text) > longestValue {
			return string(text[:longestValue]) + "…"
		}
		return string(text)
	}
	return cut(a), cut(b)
}

// textChange gives the lines that differ between two texts.
func (c *comparison) textChange(name, before, after string) Change {
	if len(before)+len(after) > maxPatchedBytes {
		return Change{Name: name, Patch: "(too long to show)"}
	}
	before, after = c.secrets.text(before)+"\n", c.secrets.text(after)+"\n"
	patch, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), 1) // fails only for edits of another text
	lines := strings.Split(strings.TrimRight(patch, " \n"), "\n")
	if len(lines) <= 3 {
		return Change{Name: name, Patch: "(" + hiddenDifference + ")"}
	}
	lines = lines[3:] // after the names of the files and the first range
	for i, line := range lines {
		if lines[i], _ = abbreviate(line, ""); strings.HasPrefix(line, "@@") {
			lines[i] = " …"
		}
	}
	if len(lines) > mostPatchLines {
		lines = append(lines[:mostPatchLines], fmt.Sprintf(" … and %d more lines", len(lines)-mostPatchLines))
	}
	return Change{Name: name, Patch: strings.Join(lines, "\n")}
}
