package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// A formula gives on Airflow 3 what a part of the context was on 2. It reads alike in Python and in Jinja.
type formula struct {
	// text has {KEY} for a key of the context, {.} for the value whose member it replaces, and {+NAME} for one of the extras.
	text string
	// format is the filter of Jinja that makes text of a date, or "".
	format string
}

// A verdict says what is wrong with a part of the context. Its formula is empty if a person must decide.
type verdict struct {
	formula
	message string
	// isCall says that the formula stands for the call of a method.
	isCall bool
}

var placeholder = regexp.MustCompile(`\{[\w.+]+\}`)

// keys lists the keys of the context that the formula needs.
func (f formula) keys() (keys []string) {
	for _, found := range placeholder.FindAllString(f.text, -1) {
		if name := strings.Trim(found, "{}"); !strings.ContainsAny(name, ".+") && !slices.Contains(keys, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

func (f formula) extras() (names []string) {
	for _, found := range placeholder.FindAllString(f.text, -1) {
		if name, isExtra := strings.CutPrefix(strings.Trim(found, "{}"), "+"); isExtra {
			names = append(names, name)
		}
	}
	return names
}

// key returns the key that the formula merely renames to, or "".
func (f formula) key() string {
	if keys := f.keys(); len(keys) == 1 && f.text == "{"+keys[0]+"}" && f.format == "" {
		return keys[0]
	}
	return ""
}

// attribute returns the attribute that the formula merely renames to, or "".
func (f formula) attribute() string {
	if name, ok := strings.CutPrefix(f.text, "{.}."); ok && !strings.ContainsAny(name, "({") {
		return name
	}
	return ""
}

// withMethod returns the formula with a method in place of its filter, which only Airflow's own Jinja has.
func (f formula) withMethod() formula {
	return formula{text: f.text + map[string]string{
		"ds": `.strftime("%Y-%m-%d")`, "ds_nodash": `.strftime("%Y%m%d")`, "ts": ".isoformat()",
		"ts_nodash": `.strftime("%Y%m%dT%H%M%S")`, "ts_nodash_with_tz": `.strftime("%Y%m%dT%H%M%S%z")`,
	}[f.format]}
}

// python fills the formula in from spelled, which has the keys and ".".
func (f formula) python(file *rewrite.File, spelled map[string]string, quote string) string {
	text := placeholder.ReplaceAllStringFunc(strings.ReplaceAll(f.withMethod().text, `"`, quote), func(found string) string {
		return cmp.Or(spelled[strings.Trim(found, "{}")], found)
	})
	for _, name := range (formula{text: text}).extras() {
		text = strings.ReplaceAll(text, "{+"+name+"}", spellExtra(file, name))
	}
	return text
}

// jinja fills the formula in. Unless it is the whole of a tag, a filter is put in parentheses.
func (f formula) jinja(holder string, isWholeTag bool) string {
	text := placeholder.ReplaceAllStringFunc(strings.ReplaceAll(f.text, "{.}", holder), func(found string) string { return strings.Trim(found, "{+}") })
	switch {
	case f.format == "" && isWholeTag:
		return bare(text)
	case f.format == "":
		return text
	case isWholeTag:
		return text + " | " + f.format
	}
	return "(" + text + " | " + f.format + ")"
}

// bare takes off a pair of parentheses that holds the whole of an expression.
func bare(text string) string {
	depth := 0
	for i, r := range text {
		if depth += map[rune]int{'(': 1, ')': -1}[r]; depth == 0 && (i == 0 || i < len(text)-1) {
			return text
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "("), ")")
}

func hasMacro(d *dag.DAG, name string) bool {
	macros := d.Arguments.Get("user_defined_macros")
	if macros == nil {
		return false
	}
	_, found := macros.Value.Field(name)
	return found
}

// addMacro lets the templates of some DAGs use one of the extras.
func (c *crossing) addMacro(e *editor, dags []*dag.DAG, name string) {
	type mapping struct {
		file *pyFile
		node syntax.Node // nil where the call gives no macros
		call *dagCall
	}
	var targets []mapping
	for _, call := range c.dagCalls() {
		for _, d := range call.dags {
			target := mapping{call.file, call.keyword("user_defined_macros"), call}
			if given := d.Arguments.Get("user_defined_macros"); given != nil && target.node == nil { // through a subclass or a mapping
				target = mapping{}
				target.file, target.node = c.nodeAt(given.Written)
			}
			isFound := target.node != nil || target.call != nil
			if isFound && slices.Contains(dags, d) && !hasMacro(d, name) && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	for _, target := range targets {
		f := e.python(target.file.File)
		entry := `"` + name + `": ` + spellExtra(f, name)
		switch written, isWritten := target.node.(*syntax.Dict); {
		case target.node == nil:
			target.call.add(f, "user_defined_macros", "{"+entry+"}")
		case isWritten && len(written.Keys) > 0:
			f.Insert(written.Start+1, entry+", ")
		default:
			f.Wrap(target.node, "{"+entry+", **(", " or {})}")
		}
	}
}
