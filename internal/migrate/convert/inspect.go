package convert

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// inspectModules translates Airflow's names, then notes what the code needs and what blocks it.
func (c *converter) inspectModules() {
	for _, reading := range c.result.Readings {
		for _, call := range reading.Calls {
			at := dag.Place{File: c.repo.Name(call.Place.File), Start: call.Place.Start}
			c.onImport[at] = append(c.onImport[at], call)
		}
	}
	for _, m := range c.order {
		for _, use := range m.Uses {
			if b, _, _ := c.definition(m, use); b != nil && b.module != m {
				b.exported = true
			}
		}
	}
	for _, m := range c.order {
		m.translateNames()
		for _, change := range m.code.Changes {
			if a, ok := change.At.(*syntax.Attribute); ok && syntax.LastName(a.Value) == "self" {
				c.setOnSelf[a.Attr] = true
			}
		}
	}
	for _, m := range c.order {
		c.inspect(m)
	}
	c.indexCalls().notePassedNames()
}

func (c *converter) inspect(m *module) {
	m.hideSecrets(func() string { return m.spellSupport("variables.secret") })
	for _, read := range m.code.Reads() {
		m.note(read.At, readFindings(read)...)
	}
	for _, pull := range m.code.Pulls() {
		m.note(pull.Call, pullFindings(pull)...)
	}
	for _, n := range m.Nodes() {
		switch n := n.(type) {
		case *syntax.Attribute:
			c.checkAttribute(m, n)
			m.note(n, attributeNeeds(n.Attr)...)
		case *syntax.Call:
			c.checkKeywords(m, n)
			if symbol := m.symbols[n.Func]; symbol != nil && symbol.Name == "get_current_context" {
				m.note(n, needs(needContext, ""))
			}
		case *syntax.ClassDef:
			c.checkOverrides(m, n)
		case *syntax.Constant:
			if _, isDocstring := m.Parent(n).(*syntax.ExprStmt); n.Kind == syntax.Str && !isDocstring {
				m.note(n, c.scanTemplate(n.Str)...)
				c.notePaths(m, n)
			}
		}
	}
}

// readFindings returns what a read needs, in Python or in Jinja, and whether it blocks.
func readFindings(read taskcode.Read) []finding {
	member := ""
	if len(read.Members) > 0 {
		member = read.Members[0]
	}
	switch inTemplate := read.At == nil; {
	case read.From == taskcode.Variable:
		return []finding{needs(needVariable, read.Name)}
	case read.From == taskcode.Connection:
		return []finding{needs(needConnection, read.Name)}
	case read.From == taskcode.Environment:
		return environmentFindings(read.Name)
	case !read.Sure:
	case read.Name == "conf" && (!inTemplate || strings.HasPrefix(member, "get")): // a template's conf may be one of user_defined_macros
		return []finding{bridgeable(blocks(BlockContext, "conf", "the context has no conf, which was Airflow's configuration", "Use a Variable for the setting."), true)}
	case read.Name == "macros" && member != "" && !support.Defines("macros", member):
		return []finding{bridgeable(blocks(BlockContext, "macros."+member, "macros."+member+" has no translation", "Pass it in user_defined_macros."), true)}
	}
	return contextKey(read.Name)
}

func environmentFindings(name string) []finding {
	isProvided := slices.ContainsFunc([]string{"AIRFLOW_CTX_", "AIRFLOW_VAR_", "AIRFLOW_CONN_"}, func(start string) bool { return strings.HasPrefix(name, start) })
	if strings.HasPrefix(name, "AIRFLOW_") && !isProvided {
		return []finding{needs(needWorker, "the environment variable "+name)}
	}
	return nil
}

// pullFindings blocks a pull that may reach beyond its own run, since a flow keeps its values no longer.
func pullFindings(pull taskcode.Pull) (found []finding) {
	if pull.NamesDAG {
		f := untranslatedArgument("xcom_pull", "dag_id")
		f.unlessDAG = pull.DAG
		found = append(found, f)
	}
	if pull.OtherRun != "" {
		found = append(found, untranslatedArgument("xcom_pull", pull.OtherRun))
	}
	if pull.Unpacks {
		found = append(found, blocks(BlockArgument, "xcom_pull.*", "xcom_pull is given unpacked arguments, which may name another DAG or run", "Write its arguments out."))
	}
	if pull.AnyKey {
		found = append(found, blocks(BlockArgument, "xcom_pull.key", "xcom_pull with key=None has no translation", "Name the key."))
	}
	if pull.Tasks == nil || pull.HasDefault || slices.ContainsFunc(pull.Tasks, func(ids taskcode.IDs) bool { return ids.IsList }) {
		found = append(found, needs(needVersion, "what xcom_pull returns"))
	}
	return found
}

// contextKey returns what follows from using a name as a key of the context.
func contextKey(key string) []finding {
	switch lifetime, _ := catalog.ContextKey(key); {
	case lifetime == "":
		return nil
	case strings.HasSuffix(key, "_success"):
		return []finding{needs(needHistory, key)}
	case lifetime.Only() == catalog.Airflow2 && (strings.HasSuffix(key, "_date") || strings.Contains(key, "_ds")):
		return []finding{needs(needAirflow2, key), needs(needDates, key)}
	}
	// These are what make_context gives. A key that Airflow adds later blocks until it is given too.
	switch key {
	case "ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "logical_date", "data_interval_start", "data_interval_end", "run_id", "task_instance_key_str":
		return []finding{needs(needDates, key)}
	case "params":
		return []finding{needs(needParams, "")}
	case "ti", "task_instance", "task", "dag", "dag_run", "macros", "var", "conn", "inlets", "outlets", "templates_dict", "test_mode",
		"expanded_ti_count", "map_index_template", "exception", "reason":
		return nil
	case "conf", "start_date", "try_number": // mostly a name of the user's own
		return nil
	}
	return []finding{blocks(BlockContext, key, "the context has no "+key, "Ask Prefect's client for the events, or keep the value in a Prefect variable.")}
}

func attributeNeeds(attribute string) []finding {
	switch attribute {
	case "conf":
		return []finding{needs(needConf, "")}
	case "params":
		return []finding{needs(needParams, "")}
	case "logical_date", "execution_date", "data_interval_start", "data_interval_end", "run_id":
		return []finding{needs(needDates, attribute)}
	}
	return nil
}

// noteLookup deals with a call that reads a variable, a connection or Airflow's configuration.
func (c *converter) noteLookup(m *module, call *syntax.Call, owner *support.Symbol, method *syntax.Attribute) {
	switch {
	case owner.Name == "Variable" && method.Attr == "get":
		m.noteName(call, needVariable, call.Argument(0, "key"))
		if len(call.Args) < 2 && call.Argument(-1, "default_var") == nil && call.Argument(-1, "default") == nil {
			c.deferFailure(m, method, "require")
		}
	case owner.Name == "Settings":
		section, _ := m.code.Text(call.Argument(0, "section"))
		key, _ := m.code.Text(call.Argument(1, "key"))
		m.note(call, needs(needWorker, "the environment variable "+strings.ToUpper("AIRFLOW__"+section+"__"+key)+", in place of airflow.cfg"))
	case method.Attr == "get" && owner.Name == "Connection":
		m.noteName(call, needConnection, call.Argument(0, "conn_id"))
		c.deferFailure(m, method, "require")
	case method.Attr == "get_connection" && owner.Is("Hook"):
		m.noteName(call, needConnection, call.Argument(0, "conn_id"))
		c.deferFailure(m, method, "require_connection")
	}
}

// deferFailure makes a look-up that runs on import fail the run instead, so that the flow
// can be imported and deployed before its settings exist. One that the code guards is left alone.
func (c *converter) deferFailure(m *module, method *syntax.Attribute, lenient string) {
	calls := c.onImport[dag.Place{File: m.name, Start: method.Start}]
	for _, call := range calls {
		for _, step := range append(slices.Clone(call.Route), call.Place) {
			if at, span := c.at(step); at != nil {
				if _, guarded := resolve.Enclosing[*syntax.Try](at.Module, at.NodeAt(span)); guarded {
					return
				}
			}
		}
	}
	if len(calls) > 0 {
		m.Replace(syntax.Span{Start: method.End - len(method.Attr), End: method.End}, lenient)
	}
}

// noteConnections records the connection that a hook or notifier is made for.
func (c *converter) noteConnections(m *module, call *syntax.Call, symbol *support.Symbol) {
	init, _ := symbol.Member("__init__")
	if init == nil || symbol.Name == "Connection" {
		return
	}
	for i, name := range init.Names {
		if !strings.HasSuffix(name, "conn_id") {
			continue
		}
		given := call.Argument(i, name)
		if id := symbol.Defaults()[name]; given == nil && id != "" {
			m.note(call, needs(needConnection, id))
		}
		m.noteName(call, needConnection, given)
	}
}
