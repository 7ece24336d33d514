package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

// A flowParameter is one of the DAG's params.
type flowParameter struct {
	name, annotation, description string
	// Its default is a literal, or else an expression; it has neither if a value must be given.
	literal string
	value   syntax.Expr
	choices []string
	bounds  []string // arguments of pydantic's Field
}

// flowVariables say how the flow works out what tasks took from the context. Those with no line have one of their own.
var flowVariables = [][2]string{
	{"ds", `logical_date.strftime("%Y-%m-%d")`}, {"ds_nodash", `logical_date.strftime("%Y%m%d")`},
	{"ts", "logical_date.isoformat()"}, {"ts_nodash", `logical_date.strftime("%Y%m%dT%H%M%S")`},
	{"logical_date", ""}, {"data_interval_start", ""}, {"data_interval_end", ""}, {"params", ""}, {"conf", ""},
}

// variableFor returns the flow's variable for a key of the context, or "" if it has none. Its conf is the run's, and not that key.
func (p *plainFlow) variableFor(key string) string {
	if key == "execution_date" && p.airflow == catalog.Airflow2 {
		key = "logical_date"
	}
	isHidden := p.globals[key] || strings.HasPrefix(key, "data_interval_") && (p.globals["data_interval_start"] || p.globals["data_interval_end"])
	if isHidden || key == "conf" || !slices.ContainsFunc(flowVariables, func(v [2]string) bool { return v[0] == key }) {
		return ""
	}
	return key
}

func (p *plainFlow) hasParam(name string) bool {
	return slices.ContainsFunc(p.params, func(declared flowParameter) bool { return declared.name == name })
}

func isSubmitOption(name string) bool { return name == "wait_for" || name == "return_state" }

func (p *plainFlow) readSettings() {
	p.readParams()
	p.readDates()
	for _, name := range []string{"dagrun_timeout", "max_active_tasks", "concurrency", "render_template_as_native_obj"} {
		p.refuse(!setting(p.DAG, name).Known(), "its %s is not known", name)
	}
	if limit, ok := setting(p.DAG, "dagrun_timeout").Duration(); ok && limit > 0 {
		p.hooks = append(p.hooks, option{name: "timeout_seconds", text: secondsOf(limit)})
	}
	for _, names := range [][2]string{{"on_failure", "on_failure_callback"}, {"on_completion", "on_success_callback"}} {
		if !equalsLiteral(setting(p.DAG, names[1]), "None") {
			hooks, reason := p.callbacks(p.DAG.Arguments.Get(names[1]), false)
			p.refuse(reason != "", "the DAG %s", reason)
			p.hooks = append(p.hooks, option{name: names[0], hooks: hooks})
		}
	}
	if a := p.DAG.Arguments.Get("doc_md"); a != nil && p.description == nil {
		given, _ := p.source(a)
		p.description = given.expr
	}
}

// rendererSettings pairs the arguments of Templates with the DAG's.
var rendererSettings = [][2]string{
	{"searchpath", "template_searchpath"}, {"macros", "user_defined_macros"}, {"filters", "user_defined_filters"}, {"native", "render_template_as_native_obj"},
}

func (p *plainFlow) needRenderer() (whyNot string) {
	p.renderer = "render"
	for _, names := range rendererSettings {
		if a := p.DAG.Arguments.Get(names[1]); a != nil {
			if _, ok := p.source(a); !ok {
				return "needs the DAG's " + names[1] + ", which is given in a way that the flow cannot repeat"
			}
		}
	}
	return ""
}

func (p *plainFlow) readParams() {
	given := setting(p.DAG, "params")
	_, inherited := setting(p.DAG, "default_args").Field("params")
	sources := map[string]syntax.Expr{}
	if a := p.DAG.Arguments.Get("params"); a != nil {
		if dict := p.dictOf(p.expression(a.Place)); dict != nil {
			for i, key := range dict.Keys {
				name, _ := syntax.StringOf(key)
				sources[name] = dict.Values[i]
			}
		}
	}
	fields := given.Fields
	if function, ok := p.owner.(*syntax.FunctionDef); ok {
		for param := range function.Args.All {
			_, known := given.Field(param.Name)
			p.refuse(param.Default == nil || !known, "its @dag function has the parameter %s, whose value is not known", param.Name)
			sources[param.Name] = param.Default
		}
	}
	p.refuse(given.Doubt != nil || inherited, "its params are not all known, or come from default_args")
	for _, f := range fields {
		isTaken := isContextKey(f.Name) || isSubmitOption(f.Name) || p.hidesGlobal(f.Name)
		p.refuse(identifier(f.Name) != f.Name || isTaken, "the param %s has a name that the flow cannot take", f.Name)
		declared, reason := p.readParam(f, sources[f.Name])
		p.refuse(reason != "", "the param %s %s", f.Name, reason)
		p.params = append(p.params, declared)
	}
}

// hidesGlobal reports whether a variable of the flow would hide a name that the declarations use.
func (p *plainFlow) hidesGlobal(name string) bool {
	return p.globals[name] && slices.ContainsFunc(p.Uses, func(use *syntax.Name) bool {
		_, isParameter := p.firstBinder(use).(*syntax.Arg)
		return use.ID == name && !isParameter && slices.ContainsFunc(p.tasks, func(s *site) bool { return s.call.Contains(use.Span) })
	})
}

func (m *module) firstBinder(use *syntax.Name) syntax.Node {
	if b := m.binding(use); b != nil {
		return b.Binders[0].Node
	}
	return nil
}

func (p *plainFlow) readParam(f dag.Field, source syntax.Expr) (declared flowParameter, whyNot string) {
	declared = flowParameter{name: f.Name}
	if call, ok := source.(*syntax.Call); ok && f.Value.Kind == dag.KindUnknown && p.symbols[call.Func] != nil && p.symbols[call.Func].Name == "Param" {
		f.Value = p.paramOf(call, f.Value)
	} else if f.Value.Kind == dag.KindUnknown && strings.HasSuffix(f.Value.Doubt.Name, "Param()") {
		return declared, "is not known"
	}
	value, hasDefault := f.Value, true
	if value.Kind == dag.KindObject && bare(value.Text) == "Param" {
		if value, hasDefault = f.Value.Field("default"); len(f.Value.Items) > 0 {
			value, hasDefault = f.Value.Items[0], true
		}
		if call, ok := source.(*syntax.Call); ok {
			source = call.Argument(0, "default")
		} else {
			source = nil
		}
		if whyNot = p.readSchema(&declared, f.Value); whyNot != "" {
			return declared, whyNot
		}
	}
	if declared.literal = p.c.publicScalar(f.Name, value); declared.literal != "" || !hasDefault {
		return declared, ""
	}
	// Prefect stores the defaults of a flow's parameters, and shows them.
	isPublic := value.Walk(func(v dag.Value) bool {
		isSecret := func(field dag.Field) bool {
			return scalar(field.Value) != "" && p.c.publicScalar(field.Name, field.Value) == ""
		}
		comesOfSettings := v.Doubt != nil && v.Doubt.Kind != dag.DoubtVolatile
		return !comesOfSettings && !isSecret(dag.Field{Name: f.Name, Value: v}) && !slices.ContainsFunc(v.Fields, isSecret) && v.Kind != dag.KindObject
	})
	if declared.value = source; !isPublic || source == nil {
		return declared, "has a default that is not known, or may be a secret"
	}
	p.keep(source)
	return declared, ""
}

// paramOf reads a Param whose default differs at every parse, which leaves the reader with nothing of it.
func (p *plainFlow) paramOf(call *syntax.Call, unknown dag.Value) dag.Value {
	param := dag.Value{Kind: dag.KindObject, Text: "Param", Items: []dag.Value{unknown}}
	for _, k := range call.Keywords {
		field := dag.Field{Name: k.Name, Value: unknown}
		if values := p.code.Values(k.Value); len(values) == 1 {
			field.Value = values[0]
		}
		param.Fields = append(param.Fields, field)
	}
	return param
}

// readSchema turns the keywords of a Param into an annotation that Prefect checks.
func (p *plainFlow) readSchema(declared *flowParameter, param dag.Value) (whyNot string) {
	if len(param.Items) > 1 {
		declared.description = param.Items[1].Text
	}
	for _, f := range param.Fields {
		bound := map[string]string{"minimum": "ge", "maximum": "le", "minLength": "min_length", "maxLength": "max_length"}[f.Name]
		switch {
		case f.Name == "description":
			declared.description = f.Value.Text
		case slices.Contains([]string{"default", "title", "description_md", "examples", "values_display", "section"}, f.Name):
			continue
		case !f.Value.Known():
			return "has a " + f.Name + " that is not known"
		case f.Name == "type":
			declared.annotation, p.checksTypes = strings.Replace(annotation(dag.Value{}, f.Value), "float", "int | float", 1), true
		case f.Name == "enum":
			for _, item := range f.Value.Items {
				declared.choices = append(declared.choices, p.c.publicScalar(declared.name, item))
			}
			if p.checksTypes = true; slices.Contains(declared.choices, "") {
				return "has choices that are no simple values"
			}
		case bound != "":
			declared.bounds, p.checksTypes = append(declared.bounds, bound+"="+scalar(f.Value)), true
		default:
			return "has the keyword " + f.Name + ", which Prefect does not check"
		}
	}
	if declared.bounds != nil && declared.annotation == "" {
		return "has bounds and no type"
	}
	return ""
}

// spellParam writes a parameter of the flow.
func (p *plainFlow) spellParam(declared flowParameter) string {
	kind := declared.annotation
	switch given, _ := setting(p.DAG, "params").Field(declared.name); {
	case declared.choices != nil:
		kind = p.Spell("typing", "Literal") + "[" + strings.Join(declared.choices, ", ") + "]"
	case declared.bounds != nil:
		kind = p.Spell("typing", "Annotated") + "[" + kind + ", " + p.Spell("pydantic", "Field") + "(" + strings.Join(declared.bounds, ", ") + ")]"
	case kind == "" && p.checksTypes: // Airflow took any value for this one
		kind = "object"
	case kind == "" && given.Kind == dag.KindObject && len(given.Items) > 0:
		kind = annotation(given.Items[0], dag.Value{})
	case kind == "":
		kind = annotation(given, dag.Value{})
	}
	if declared.value != nil {
		return declared.name + ": " + kind + " = " + p.moved(declared.value)
	}
	return strings.TrimSuffix(declared.name+": "+kind+" = "+declared.literal, " = ")
}

// readDates settles the arguments of @dated, but for dates that have to be written as in the source.
func (p *plainFlow) readDates() {
	arguments, known := p.interval()
	p.refuse(!known && has(p.reached, needDates), "its tasks use dates, which a plain flow does not work out for the schedule %s", p.DAG.Schedule.Text)
	if known {
		p.dates = arguments
	}
	for _, name := range []string{"start_date", "end_date"} {
		date := setting(p.DAG, name)
		if date.Kind == dag.KindNone {
			continue
		}
		if (date.Kind == dag.KindTime || date.Kind == dag.KindString) && date.Doubt == nil {
			p.dates = append(p.dates, name+"="+quote(strings.TrimSuffix(strings.TrimSuffix(date.Text, "Z"), "T00:00:00")))
			continue
		}
		a := cmp.Or(p.DAG.Arguments.Get(name), &dag.Argument{Name: name, Via: dag.ViaDefaultArgs})
		if given, ok := p.source(a); !p.refuse(!ok, "its %s is given in a way that the flow cannot repeat", name) {
			p.dates = append(p.dates, name+"="+p.spell(given))
		}
	}
	if p.deployment.Schedule != nil && !p.DAG.CatchesUp(p.airflow) {
		p.dates = append(p.dates, "catchup=False")
	}
}

// interval returns the arguments by which @dated dates a scheduled run: none if its date is when it is due.
func (p *plainFlow) interval() (arguments []string, known bool) {
	switch schedule := p.DAG.Schedule; {
	case schedule.Assumed || schedule.Text == "@once":
		return nil, false
	case schedule.Kind == dag.ScheduleTimetable:
		isInstant := strings.HasPrefix(schedule.Text, "CronTriggerTimetable") && !strings.Contains(schedule.Text, "interval")
		return nil, isInstant && !has(p.reached, needAirflow2)
	case !p.airflow.DatesByInterval() || schedule.Kind == dag.ScheduleNone || schedule.Kind == dag.ScheduleAssets || schedule.Text == "@continuous":
		return nil, true
	case schedule.Kind == dag.ScheduleDefault:
		return []string{"days=1"}, true
	case schedule.Kind == dag.ScheduleInterval:
		length, err := time.ParseDuration(schedule.Text)
		return []string{inLargestUnit(length)}, err == nil && length%time.Second == 0
	case schedule.Kind == dag.ScheduleCron && (schedule.Timezone == "" || schedule.Timezone == "UTC"):
		return []string{"cron=" + quote(schedule.Text)}, true
	case schedule.Kind == dag.ScheduleCron:
		_, err := time.LoadLocation(schedule.Timezone)
		return []string{"cron=" + quote(schedule.Text), "timezone=" + quote(schedule.Timezone)}, err == nil
	}
	return nil, false
}

func inLargestUnit(length time.Duration) string {
	switch {
	case length%(24*time.Hour) == 0:
		return fmt.Sprintf("days=%d", length/(24*time.Hour))
	case length%time.Hour == 0:
		return fmt.Sprintf("hours=%d", length/time.Hour)
	case length%time.Minute == 0:
		return fmt.Sprintf("minutes=%d", length/time.Minute)
	}
	return fmt.Sprintf("seconds=%d", length/time.Second)
}

// variableLines returns the flow's lines that work out the variables which its tasks are given.
func (p *plainFlow) variableLines() (lines string) {
	for _, v := range flowVariables {
		if p.variables[v[0]] && v[1] != "" {
			lines += "    " + v[0] + " = " + v[1] + "\n"
		}
	}
	if p.variables["data_interval_start"] || p.variables["data_interval_end"] {
		lines += "    data_interval_start, data_interval_end = " + p.spellPlain("data_interval") + "()\n"
	}
	if p.variables["params"] {
		var entries []string
		for _, declared := range p.params {
			entries = append(entries, quote(declared.name)+": "+declared.name)
		}
		if p.takesConf {
			entries = append(entries, "**conf")
		}
		lines += bracketed("    ", "params = {", entries, "}")
	}
	return lines
}
