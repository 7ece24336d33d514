package rehearse

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/stdlib"
	"dagwright/internal/redact"
)

// Airflow puts this before what it keeps of a long field, and "... " after it.
const truncated = "Truncated. You can change this behaviour in [core]max_templated_field_length. "

// A comparison holds the flow's values against recorded ones. Use it beneath Interp.Apart.
type comparison struct {
	*findings
	in *eval.Interp
	// doubt turns a difference into a gap.
	doubt string
}

func (c comparison) compare(at Spot, ours, theirs eval.Value) {
	for _, v := range []eval.Value{ours, theirs} {
		if mark, ok := v.(*eval.Marked); ok {
			c.doubt = cmp.Or(c.doubt, "that assumes that "+mark.Origin.Reason)
		}
	}
	ours, theirs = eval.Plain(ours), eval.Plain(theirs)
	if inner, ok := eval.Payload[eval.Value](ours); ok { // as of an enum, or an OrderedDict
		ours = inner
	}
	recorded, isText := theirs.(eval.Str)
	_, wantsText := ours.(eval.Str)
	if unknown, ok := ours.(*eval.Unknown); ok && (!isText || unknown.Text == "") {
		c.leave(at, "it depends on %s", unknown.Origin.Reason)
	} else if lost, ok := theirs.(*eval.Unknown); ok {
		c.leave(at, "Airflow's is %s", lost.Origin.Reason)
	} else if recorded == redact.Mask {
		c.leave(at, "Airflow masked it")
	} else if isText && (wantsText || unknown != nil) {
		c.texts(at, ours, string(recorded))
	} else if isText {
		c.printed(at, ours, string(recorded))
	} else {
		c.in.Nested(func() { c.data(at, ours, theirs) })
	}
}

func (c comparison) unequal(at Spot, ours, theirs eval.Value) {
	if c.doubt != "" {
		c.leave(at, "it seems to differ, but %s", c.doubt)
		return
	}
	_, isText := ours.(eval.Str)
	_, wasText := theirs.(eval.Str)
	show := func(v eval.Value) string {
		_, isUnknown := v.(*eval.Unknown)
		if v == nil {
			return "(absent)"
		} else if isText != wasText && !isUnknown {
			v = c.in.Repr(v)
		}
		shown := eval.Plain(c.in.ToStr(v))
		if unknown, ok := shown.(*eval.Unknown); ok {
			return unknown.Display()
		}
		return fmt.Sprint(shown)
	}
	c.Differences = append(c.Differences, Difference{at, at.Field + " differs", show(theirs), show(ours)})
}

// data compares values that are no strings in the record.
func (c comparison) data(at Spot, ours, theirs eval.Value) {
	switch v := ours.(type) {
	case eval.Str, eval.Int, eval.Float, eval.Bool, eval.Singleton:
		_, isBool := ours.(eval.Bool)
		if _, wasBool := theirs.(eval.Bool); isBool == wasBool && c.in.Equal(ours, theirs) {
			c.Agreed++
		} else if items, ok := itemsOf(theirs); ok && len(items) == 1 && items[0] == ours { // constructors wrap a lone value
			c.Agreed++
		} else {
			c.unequal(at, ours, theirs)
		}
	case *eval.List, *eval.Tuple:
		items, rest := c.in.Items(ours)
		recorded, isList := itemsOf(theirs)
		switch {
		case rest != nil:
			c.leave(at, "it depends on %s", rest.Origin.Reason)
		case !isList || len(items) != len(recorded):
			c.unequal(at, ours, theirs)
		default:
			for i := range items {
				c.compare(Spot{at.Kind, at.Task, fmt.Sprintf("%s[%d]", at.Field, i)}, items[i], recorded[i])
			}
		}
	case *eval.Dict:
		if recorded, ok := theirs.(*eval.Dict); ok {
			c.dicts(at, v, recorded)
		} else {
			c.unequal(at, ours, theirs)
		}
	default:
		c.leave(at, "it is a %s, which Airflow does not keep as it is", eval.ClassOf(ours).Name)
	}
}

func itemsOf(v eval.Value) ([]eval.Value, bool) {
	switch v := v.(type) {
	case *eval.Tuple:
		return v.Items, true
	case *eval.List:
		items, rest := v.Items()
		return items, rest == nil
	}
	return nil, false
}

// dicts compares entries by their keys as JSON spells them.
func (c comparison) dicts(at Spot, ours, theirs *eval.Dict) {
	if rest := ours.Rest(); rest != nil {
		c.leave(at, "it depends on %s", rest.Origin.Reason)
		return
	}
	var names []string
	pairs := map[string]*[2]eval.Value{}
	for side, dict := range []*eval.Dict{ours, theirs} {
		for _, entry := range dict.Entries() {
			name := c.in.Str(c.in.ToStr(entry.Key))
			name = cmp.Or(map[string]string{"True": "true", "False": "false", "None": "null"}[name], name)
			if pairs[name] == nil {
				names, pairs[name] = append(names, name), new([2]eval.Value)
			}
			pairs[name][side] = entry.Value
		}
	}
	for _, name := range names {
		at, pair := Spot{at.Kind, at.Task, at.Field + "." + name}, pairs[name]
		if _, mayBeAbsent := pair[0].(*eval.Unknown); mayBeAbsent || pair[0] != nil && pair[1] != nil {
			c.compare(at, pair[0], pair[1])
		} else {
			c.unequal(at, pair[0], pair[1])
		}
	}
}

// printed compares a value with a string. Airflow keeps as text what is not JSON.
func (c comparison) printed(at Spot, ours eval.Value, recorded string) {
	switch ours.(type) {
	case eval.Int, eval.Float, eval.Bool, eval.Singleton:
		if !strings.HasPrefix(recorded, truncated) {
			c.unequal(at, ours, eval.Str(recorded))
			return
		}
	case *eval.List, *eval.Tuple, *eval.Dict:
		if parsed := literal(c.in, recorded); parsed != nil {
			c.compare(at, ours, parsed)
			return
		}
	}
	if date, ok := eval.Payload[stdlib.DateTime](ours); ok {
		if was, err := time.Parse(time.RFC3339Nano, strings.Replace(recorded, " ", "T", 1)); err == nil && !date.DateOnly && was.Equal(date.Time) {
			c.Agreed++
			return
		} else if err == nil {
			c.unequal(at, c.in.Call(c.in.Attr(ours, "isoformat")), eval.Str(recorded))
			return
		}
	}
	if c.in.ToStr(ours) == eval.Value(eval.Str(recorded)) {
		c.Agreed++
	} else {
		c.leave(at, "Airflow keeps it only as text")
	}
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>\r\n]*>`) })

// texts compares strings, of which ours may be known only in part, and Airflow's may be masked or cut short.
func (c comparison) texts(at Spot, ours eval.Value, recorded string) {
	if ours == eval.Value(eval.Str(recorded)) {
		c.Agreed++
		return
	}
	var known []string
	why := "Airflow masked a part of it"
	if unknown, ok := ours.(*eval.Unknown); ok {
		if unknown.TextMark != nil {
			c.doubt = cmp.Or(c.doubt, "that assumes that "+unknown.TextMark.Reason)
		}
		known, why = placeholder().Split(unknown.Text, -1), "a part of it depends on "+unknown.Origin.Reason
	} else if known = strings.Split(fmt.Sprint(ours), flow.ProjectRoot); len(known) > 1 {
		why = "a part of it depends on where the project is"
	}
	kept := recorded
	if start, isCut := strings.CutPrefix(recorded, truncated); isCut {
		start = strings.TrimSuffix(start, "... ")
		if quoted, ok := literal(c.in, start).(eval.Str); ok { // as on Airflow 2
			start = string(quoted)
		}
		kept, why = start+redact.Mask, "Airflow kept only its start"
	}
	if couldBeSame(known, strings.Split(kept, redact.Mask)) {
		c.leave(at, "%s; the rest agrees", why)
	} else {
		c.unequal(at, ours, eval.Str(recorded))
	}
}

// couldBeSame takes the known pieces of two texts, between which anything may stand.
func couldBeSame(a, b []string) bool {
	if len(a) == 1 {
		a, b = b, a
	}
	first, last := a[0], a[len(a)-1]
	switch {
	case len(a) == 1:
		return first == b[0]
	case len(b) > 1:
		start, end := b[0], b[len(b)-1]
		return (strings.HasPrefix(first, start) || strings.HasPrefix(start, first)) && (strings.HasSuffix(last, end) || strings.HasSuffix(end, last))
	}
	rest, found := strings.CutPrefix(b[0], first)
	for _, piece := range a[1 : len(a)-1] {
		if found {
			_, rest, found = strings.Cut(rest, piece)
		}
	}
	return found && strings.HasSuffix(rest, last)
}

// isBlank reports whether a recorded field has the value of one that was not given.
func isBlank(field []byte) bool {
	return slices.Contains([]string{"null", "{}", "[]", `""`, `"()"`, `"None"`, `"NOTSET"`}, string(field)) || bytes.Contains(field, []byte(".ArgNotSet object at"))
}
