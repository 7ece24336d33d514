package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/eval"
	"dagwright/internal/taskcode/runcontext"
)

// arguments looks for each of Airflow's rendered fields in a call: that of a plain flow's task, or the one that it wraps.
func (c comparison) arguments(r *record, ti *TaskInstance, call flow.Invocation, calls []libraryCall) {
	if len(ti.Fields) == 0 && !ti.isEmpty() {
		c.leave(Spot{Kind: Field, Task: ti.name()}, "Airflow has no rendered fields for it")
		return
	}
	unclaimed := maps.Clone(call.Bound)
	check := func(field, parameter string, ours, recorded eval.Value) {
		delete(unclaimed, parameter)
		if at := (Spot{Field, ti.name(), field}); ours != nil {
			c.compare(at, ours, recorded)
		} else if _, isDict := recorded.(*eval.Dict); isDict && len(calls) == 1 && isStep(calls[0]) {
			c.unequal(at, nil, recorded) // no default is a dict with something in it
		} else {
			c.leave(at, "the flow's task has no argument of that name")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ti.Fields)) {
		if given := handedToLibrary(calls, name); isBlank(ti.Fields[name]) && (given == nil || isFalse(c.in, given)) {
			continue
		}
		recorded := runcontext.FromJSON(c.in, string(ti.Fields[name]))
		if text, ok := recorded.(eval.Str); ok && strings.HasPrefix(name, "op_") {
			recorded = cmp.Or(literal(c.in, string(text)), recorded)
		}
		keywords, isDict := recorded.(*eval.Dict)
		items, isList := itemsOf(recorded)
		switch {
		case name == "op_kwargs" && isDict:
			for _, entry := range keywords.Entries() {
				check(name+"."+c.in.Str(entry.Key), c.in.Str(entry.Key), call.Bound[c.in.Str(entry.Key)], entry.Value)
			}
		case name == "op_args" && isList:
			for i, item := range items {
				parameter := ""
				if call.Declared != nil && i < len(call.Declared.Params.Args) {
					parameter = call.Declared.Params.Args[i].Name
				}
				check(fmt.Sprintf("%s[%d]", name, i), parameter, cmp.Or(call.Args.Get(i, parameter), call.Bound[parameter]), item)
			}
		case strings.HasPrefix(name, "op_"):
			c.leave(Spot{Field, ti.name(), name}, "Airflow keeps it only as text")
			clear(unclaimed)
		default:
			_, short, _ := strings.Cut(name, "_") // command, for bash_command
			check(name, name, cmp.Or(handedToLibrary(calls, name), call.Bound[name], call.Bound[short]), recorded)
		}
	}
	if strings.Contains(ti.Operator, "Python") {
		c.context(r, ti, unclaimed)
	}
}

// isStep reports whether a call takes an operator's arguments.
func isStep(call libraryCall) bool {
	return call.name == helpers+"shell" || call.name == helpers+"run_step"
}

// handedToLibrary finds a command, or SQL and its parameters, in a task's only call that runs such a thing. It may give nil.
func handedToLibrary(calls []libraryCall, field string) (found eval.Value) {
	count := 0
	for _, call := range calls {
		switch {
		case field == "bash_command" && call.name == helpers+"shell":
			count, found = count+1, call.Get(0, "command")
		case isStep(call):
			count, found = count+1, call.Get(-1, field)
		case field == "bash_command" && strings.HasPrefix(call.name, "subprocess.") && !strings.Contains(call.name, "("):
			count, found = count+1, nil
			if words, isList := itemsOf(call.Get(0, "args")); isList && len(words) == 3 && words[1] == eval.Value(eval.Str("-c")) {
				found = words[2]
			} else if !isList {
				found = call.Get(0, "args")
			}
		case field == "sql" && strings.HasSuffix(call.name, ".execute"):
			count, found = count+1, call.Get(0, "operation")
		case field == "parameters" && strings.HasSuffix(call.name, ".execute"):
			count, found = count+1, call.Get(1, "parameters")
		}
	}
	if unknown, ok := found.(*eval.Unknown); count != 1 || ok && unknown.Text == "" && !slices.ContainsFunc(calls, isStep) {
		return nil
	}
	return found
}

// context compares the arguments that are named like dates of Airflow's context, which gave them to the function.
func (c comparison) context(r *record, ti *TaskInstance, arguments map[string]eval.Value) {
	if r.LogicalDate.IsZero() || r.isByAssets() {
		return
	}
	date := r.LogicalDate.UTC()
	recorded := map[string]string{
		"ds": date.Format(time.DateOnly), "ds_nodash": date.Format("20060102"), "ts_nodash": date.Format("20060102T150405"),
		"ts": runcontext.ISOFormat(date), "logical_date": runcontext.ISOFormat(date), "execution_date": runcontext.ISOFormat(date),
		"data_interval_start": runcontext.ISOFormat(r.IntervalStart), "data_interval_end": runcontext.ISOFormat(r.IntervalEnd),
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if text, isDate := recorded[name]; isDate {
			c.compare(Spot{Date, ti.name(), name}, arguments[name], eval.Str(text))
		}
	}
}
