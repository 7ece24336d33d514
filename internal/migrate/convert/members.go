package convert

import (
	"slices"
	"strings"

	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/prose"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// A class is what an expression's value is known to be: a support class,
// perhaps through the user's subclasses. It does not tell a class from its instances.
type class struct {
	*support.Symbol
	own []userClass
}

type userClass struct {
	*module
	*syntax.ClassDef
}

// contextClass returns the class of what the context holds under a key, or nil.
func contextClass(key string) *support.Symbol {
	switch key {
	case "ti", "task_instance":
		return support.Find("context.StepRun")
	case "dag_run":
		return support.Find("runner.Run")
	case "dag":
		return support.Find("pipelines.Pipeline")
	case "task":
		return support.Find("bash.BashFunctionStep")
	}
	return nil
}

// classOf works out an expression's class from the code near it. Its Symbol is nil if that is not possible.
func (c *converter) classOf(m *module, e syntax.Expr, depth int) class {
	const deepest = 12
	if symbol := m.symbols[e]; symbol != nil || depth > deepest {
		if symbol == nil || !symbol.IsClass {
			return class{}
		}
		return class{Symbol: symbol}
	}
	switch e := e.(type) {
	case *syntax.Name:
		return c.classOfName(m, e, e, depth)
	case *syntax.Subscript:
		return classOfEntry(e.Value, e.Slice)
	case *syntax.Attribute:
		if owner := c.classOf(m, e.Value, depth+1); owner.Symbol != nil {
			if !owner.Is("Step") && !owner.Is("StepRun") && !owner.Is("Run") {
				return class{}
			}
			return class{Symbol: contextClass(e.Attr)}
		}
		if name, _ := syntax.Dotted(e); name != nil {
			return c.classOfName(m, name, e, depth)
		}
	case *syntax.Call:
		method, ok := e.Func.(*syntax.Attribute)
		if ok && m.symbols[method] == nil {
			if owner := c.classOf(m, method.Value, depth+1); owner.Symbol != nil {
				return class{Symbol: owner.Result(method.Attr)}
			}
			if method.Attr == "get" && len(e.Args) > 0 {
				return classOfEntry(method.Value, e.Args[0])
			}
		}
		if definition, ok := resolve.Enclosing[*syntax.ClassDef](m.Module, e); ok && syntax.LastName(e.Func) == "super" {
			return c.basesOf(m, definition, depth)
		}
		return c.classOf(m, e.Func, depth+1)
	}
	return class{}
}

func classOfEntry(mapping, key syntax.Expr) class {
	name, _ := syntax.StringOf(key)
	holder := strings.ToLower(syntax.LastName(mapping))
	isContext := holder == "" || holder == "ctx" || strings.Contains(holder, "context") || strings.HasPrefix(holder, "kw")
	if !isContext && (name == "dag" || name == "task") {
		return class{}
	}
	return class{Symbol: contextClass(name)}
}

// classOfName is classOf for e, which is a name or a dotted name that starts with it.
func (c *converter) classOfName(m *module, name *syntax.Name, e syntax.Expr, depth int) class {
	b, meant, _ := c.definition(m, name)
	if b == nil || meant != e {
		return class{}
	}
	switch binder := b.Binders[0].Node.(type) {
	case *syntax.ClassDef:
		found := c.basesOf(b.module, binder, depth)
		found.own = append(found.own, userClass{b.module, binder})
		return found
	case *syntax.Alias:
		if row := translation(b.Import); row != nil && b.OnlyImported() && row.Symbol().IsClass {
			return class{Symbol: row.Symbol()}
		}
	case *syntax.Arg:
		if definition, ok := resolve.Enclosing[*syntax.ClassDef](b.module.Module, binder); ok && b.Name == "self" {
			found := c.basesOf(b.module, definition, depth)
			found.own = append(found.own, userClass{b.module, definition})
			return found
		}
		if symbol := b.module.symbols[binder.Annotation]; symbol != nil && symbol.IsClass && !symbol.Is("Step") && symbol.Name != "Hook" { // those stand for any subclass
			return class{Symbol: symbol}
		}
		if found := c.classOfArgument(b, binder, depth); found.Symbol != nil && !found.Is("Step") { // a task may be of any class
			return found
		}
	}
	if value := b.Value(); value != nil {
		if found := c.classOf(b.module, value, depth+1); found.Symbol != nil {
			return found
		}
	}
	if b.Name == "task" || (b.Name == "dag" && b.fromAirflow) { // too common a name to go by
		return class{}
	}
	return class{Symbol: contextClass(b.Name)}
}

// classOfArgument returns the class of what a function's first call in its own module gives for a parameter.
func (c *converter) classOfArgument(b *binding, param *syntax.Arg, depth int) class {
	def, ok := b.Scope.Node.(*syntax.FunctionDef)
	if !ok || len(b.Binders) > 1 {
		return class{}
	}
	if calls, _ := b.module.code.CallsOf(def); calls != nil {
		position := slices.Index(slices.Concat(def.Args.PosOnly, def.Args.Args), param)
		return c.classOf(b.module, calls[0].Argument(position, param.Name), depth+1)
	}
	return class{}
}

// basesOf returns what a user's class inherits.
func (c *converter) basesOf(m *module, definition *syntax.ClassDef, depth int) class {
	var all class
	for _, base := range definition.Bases {
		found := c.classOf(m, base, depth+1)
		if all.Symbol == nil || (found.Symbol != nil && found.Is(all.Name)) {
			all.Symbol = found.Symbol
		}
		all.own = append(all.own, found.own...)
	}
	return all
}

// defines reports whether the user's classes give their instances an attribute.
func (k class) defines(name string) bool {
	return slices.ContainsFunc(k.own, func(own userClass) (found bool) {
		syntax.Inspect(own.ClassDef, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Attribute:
				found = found || (n.Attr == name && n.Ctx == syntax.Store)
			case *syntax.Name:
				found = found || (n.ID == name && n.Ctx == syntax.Store) || n.ID == "setattr"
			case *syntax.FunctionDef:
				found = found || n.Name == name || n.Name == "__getattr__"
			}
			return !found
		})
		return found
	})
}

// oldName returns the name by which users know a support class.
func oldName(symbol *support.Symbol) string {
	for _, row := range support.Translations() {
		if row.New == symbol.Module+"."+symbol.Name {
			return bare(row.Old[0])
		}
	}
	if symbol.Is("Step") {
		return "task"
	}
	return symbol.Name
}

// needsNoScheduler reports whether what a symbol stands for works on the bridge. The rest shapes the graph, or is a row of Airflow's database.
func needsNoScheduler(symbol *support.Symbol) bool {
	return !slices.Contains([]string{"pipelines", "graph", "runner", "context", "assets", "schedules", "params", "rules", "decorators", "outputs"}, symbol.Module)
}

func untranslatedMember(owner *support.Symbol, name string) finding {
	subject := oldName(owner) + "." + name
	return bridgeable(blocks(BlockAPI, subject, subject+" has no translation", "Do without it, or ask Prefect's client."), needsNoScheduler(owner))
}

// onlyAirflowHas reports whether an attribute's name gives away one of Airflow's objects, whatever it is read from.
func onlyAirflowHas(attribute string) bool {
	const names = " get_previous_ti previous_ti previous_ti_success get_previous_dagrun get_previous_scheduled_dagrun get_dagruns_between" +
		" get_last_dagrun get_active_runs create_dagrun following_schedule previous_schedule next_dagrun_info get_template_context" +
		" render_template_fields render_templates get_template_env clear_xcom_data get_task_states get_dagrun_state" +
		" get_flat_relative_ids get_direct_relative_ids mark_success_url "
	return prose.Among(attribute, names)
}

func (c *converter) checkAttribute(m *module, a *syntax.Attribute) {
	if m.symbols[a] != nil {
		return
	}
	owner := c.classOf(m, a.Value, 0)
	if owner.Symbol == nil {
		if onlyAirflowHas(a.Attr) {
			m.block(a, BlockAPI, a.Attr, a.Attr+" has no translation", "Do without it, or ask Prefect's client.")
		}
		return
	}
	_, exists := owner.Member(a.Attr)
	treatment, _ := owner.Argument(a.Attr)
	switch {
	case strings.HasPrefix(a.Attr, "__"):
	case a.Ctx != syntax.Store:
		isSubclasses := len(owner.own) > 0 && c.setOnSelf[a.Attr] // a base class may count on what only they set
		if !exists && !isSubclasses && !owner.defines(a.Attr) && !owner.Is("Exception") && !owner.Is("Enum") && !owner.Is("IntEnum") || owner.Is("Word") && !exists {
			found := untranslatedMember(owner.Symbol, a.Attr)
			if m.symbols[a.Value] != nil && owner.IsClass { // such as Asset.ref, which would raise on import
				found.subject = syntax.LastName(a.Value) + "." + a.Attr
				found.reason = found.subject + " has no translation"
				m.replaceWithStandIn(a.Span, m.qualified(a))
			} else if !m.runsOnlyInTry(a) {
				found.canBridge = false
			}
			m.note(a, found)
		}
	case treatment == support.Fixed || owner.Is("StepRun") || (owner.Is("Pipeline") && isDeploymentSetting(a.Attr)):
		m.block(a, BlockArgument, a.Attr, "setting "+a.Attr+" after the object is made has no translation", "Give it as an argument, or do without it.")
	}
}

func isDeploymentSetting(name string) bool {
	return slices.Contains([]string{"schedule", "schedule_interval", "timetable", "max_active_runs", "params", "start_date", "template_searchpath"}, name)
}

// checkKeywords holds a call to what the translation takes. A task's arguments are checked by their values instead.
func (c *converter) checkKeywords(m *module, call *syntax.Call) {
	var takes func(string) bool
	var callee string
	worksAlone := false
	method, _ := call.Func.(*syntax.Attribute)
	if symbol := m.symbols[call.Func]; symbol != nil {
		if symbol.IsClass && symbol.Is("Exception") || symbol.Is("Pipeline") || slices.Contains(m.declared, call.Span) || (!symbol.IsClass && symbol.Class() != nil) {
			return
		}
		callee, worksAlone = oldName(symbol), needsNoScheduler(symbol)
		if symbol.Is("StepRun") || symbol.Is("Run") { // only a run makes these
			m.block(call, BlockAPI, callee+"()", "making a "+callee+", which reads Airflow's database, has no translation",
				"Use the context's dag_run, and dag_run.get_task_instance(task_id).")
			return
		}
		takes = func(name string) bool {
			treatment, only := symbol.Argument(name)
			return treatment != support.Untranslated && (treatment != support.Fixed || m.Source(call.Argument(-1, name)) == only)
		}
		c.noteConnections(m, call, symbol)
	} else if method != nil {
		owner := c.classOf(m, method.Value, 0)
		if owner.Symbol == nil && strings.HasPrefix(method.Attr, "xcom_pu") {
			owner.Symbol = contextClass("ti")
		}
		if owner.Symbol == nil || owner.defines(method.Attr) {
			return
		}
		signature, _ := owner.Member(method.Attr)
		if signature == nil || signature.Open {
			return
		}
		callee, takes = method.Attr, func(name string) bool { return slices.Contains(signature.Names, name) }
		worksAlone = needsNoScheduler(owner.Symbol) && (m.runsOnlyInTry(call) || method.Attr == "__init__")
		c.noteLookup(m, call, owner.Symbol, method)
	}
	for _, k := range call.Keywords {
		if takes != nil && k.Name != "" && !takes(k.Name) {
			m.note(k, bridgeable(untranslatedArgument(callee, k.Name), worksAlone))
			m.standInIfRefused(call, k.Name)
		}
	}
}

// standInIfRefused keeps a file importable when a constructor would raise on one of its keywords.
func (m *module) standInIfRefused(call *syntax.Call, keyword string) {
	refused := syntax.LastName(call.Func) == "__init__"
	if symbol := m.symbols[call.Func]; symbol != nil && symbol.IsClass {
		signature, _ := symbol.Member("__init__")
		refused = signature != nil && !signature.Open && !slices.Contains(signature.Names, keyword)
	}
	if refused {
		m.replaceWithStandIn(call.Func.Range(), m.Source(call.Func))
	}
}

func untranslatedArgument(callee, name string) finding {
	return blocks(BlockArgument, callee+"."+name, "the argument "+name+" of "+callee+" has no translation",
		"Remove the argument, if you can do without it.")
}

// checkOverrides finds the methods of a user's subclass that only Airflow's class would have called.
func (c *converter) checkOverrides(m *module, definition *syntax.ClassDef) {
	base := c.basesOf(m, definition, 0)
	if base.Symbol == nil || !base.Is("Step") {
		return
	}
	// The bare bases call no methods but those that they have here too.
	if slices.Contains([]string{"Step", "Sensor", "BaseBranchStep", "EmptyStep"}, base.Name) {
		return
	}
	for _, statement := range definition.Body {
		method, ok := statement.(*syntax.FunctionDef)
		if !ok || strings.HasPrefix(method.Name, "__") {
			continue
		}
		if _, exists := base.Member(method.Name); !exists && !base.defines(method.Name) && !m.mentionsAttribute(method.Name) {
			m.note(method.NameSpan, untranslatedMember(base.Symbol, method.Name))
		}
	}
}

func (m *module) mentionsAttribute(name string) bool {
	return slices.ContainsFunc(m.Nodes(), func(n syntax.Node) bool { a, ok := n.(*syntax.Attribute); return ok && a.Attr == name })
}
