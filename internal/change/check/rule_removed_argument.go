package check

import (
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

func removedArgument() *Rule {
	return &Rule{
		Name: "removed-argument", Severity: Error, Upgrade: true,
		Summary: "A DAG or an operator is given an argument or a trigger rule that Airflow 3 no longer takes.",
		Why:     "Airflow cannot load the file. In default_args, the argument is ignored without a word.",
		Fix:     "Use what replaced it, or remove it.",
		find: across(func(c *crossing) {
			for _, f := range c.files {
				c.unlessQuiet(f, func() {
					if f.mentions("airflow") {
						each(f.tree, func(call *syntax.Call) { c.checkCall(f, call) })
					}
					c.findOldTriggerRules(f)
				})
			}
			c.findArgumentsInData()
			for _, d := range c.DAGs {
				c.checkReceived(d)
			}
		}),
	}
}

// A lostKeyword is one that its receiver no longer takes.
type lostKeyword struct {
	receiver, name string
	// successor is empty for one that can be left out.
	successor string
	fixable   bool
}

func lostByDAG(name string, old bool) (lostKeyword, bool) {
	successor, known := catalog.KeywordSuccessor(name)
	return lostKeyword{"DAG", name, successor, known}, isGone(catalog.DAGKeyword(name), old)
}

// lostByOperator holds a class that is itself gone to the keywords of the one that replaced it.
func lostByOperator(class *catalog.Class, name string, old bool) (lost lostKeyword, isLost bool) {
	if class == nil {
		return lost, false
	}
	// The import of an operator for one database may have been replaced already.
	wasForOneDatabase := class.Name == "SQLExecuteQueryOperator" && !class.Accepts(name) && catalog.IsOldSQLKeyword(name)
	if !class.Accepts(name) && !wasForOneDatabase {
		return lost, false
	}
	if stays := class.Keyword(name); stays != "" && !stays.Ended() && !class.Lifetime.Ended() {
		return lost, false
	}
	now := class
	if class.Lifetime.Ended() {
		_, home := catalog.Fate(class.Path())
		if now = catalog.Lookup(home); now == nil {
			return lost, false
		}
	}
	lost = lostKeyword{receiver: now.Name, name: name}
	lost.successor, lost.fixable = catalog.KeywordSuccessor(name)
	if now.Name == "SQLExecuteQueryOperator" && strings.HasSuffix(name, "_conn_id") {
		lost.successor, lost.fixable = "conn_id", true
	}
	lost.fixable = lost.fixable && (lost.successor == "" || now.Accepts(lost.successor))
	lifetime := now.Keyword(name)
	if lifetime == "" {
		return lost, now != class || wasForOneDatabase
	}
	// A provider's class that takes any keyword may still use this one.
	mayStillUse := now.Open() && gainsArguments(now) && !lost.fixable
	return lost, isGone(lifetime, old) && !mayStillUse
}

func (lost lostKeyword) String() string {
	text := "on Airflow 3, " + lost.receiver + " does not take " + lost.name
	switch {
	case lost.fixable && lost.successor != "":
		return text + "; use " + lost.successor
	case lost.receiver == "SQLExecuteQueryOperator":
		return text + "; give it to the hook in hook_params"
	case lost.name == "use_dill":
		return text + `; use serializer="dill"`
	}
	return text
}

// checkCall goes by the text, so it also sees the code that the reader did not run.
func (c *crossing) checkCall(f *pyFile, call *syntax.Call) {
	if len(call.Keywords) == 0 && len(call.Args) < 2 {
		return
	}
	callee := calleeOf(f, call.Func)
	if callee == "" {
		return
	}
	class := operatorNamed(callee)
	for _, k := range call.Keywords {
		lost, isLost := lostByOperator(class, k.Name, f.old)
		if makesDAG(callee) {
			lost, isLost = lostByDAG(k.Name, f.old)
		} else if k.Name == "default_var" && strings.HasPrefix(callee, "airflow.sdk.") {
			lost, isLost = lostKeyword{"Variable.get", k.Name, "default", true}, true
		}
		if isLost {
			c.reportKeyword(lost, []keySite{{f, k, k.Value}}, f.dags)
		} else if k.Name == "auto_remove" && class != nil && strings.HasPrefix(class.Path(), "airflow.providers.docker.") {
			c.checkAutoRemove(f, k.Value)
		}
	}
	if makesDAG(callee) && len(call.Args) > 1 && !strings.Contains(f.text(call.Func), "__init__") {
		found := c.report(f.at(call.Args[1]), "on Airflow 3, DAG takes all but its id by keyword").affects(f.dags...)
		if _, isStarred := call.Argument(len(call.Args), "*").(*syntax.Starred); !isStarred && len(call.Args) <= 3 {
			found.fix("Name the arguments", func(e *editor) {
				for i, arg := range call.Args[1:] {
					e.python(f.File).NameArgument(arg, []string{"description", "schedule"}[i])
				}
			})
		}
	}
}

// checkAutoRemove writes the word that the Docker provider, until 4.0, made of a boolean.
func (c *crossing) checkAutoRemove(f *pyFile, value syntax.Expr) {
	if word := map[string]string{"True": "success", "False": "never"}[f.text(value)]; word != "" && f.old {
		c.report(f.at(value), "the Docker provider for Airflow 3 takes no boolean for auto_remove; use %q", word).affects(f.dags...).
			fix("Use "+word, func(e *editor) {
				quote := quoteAt(f.names(), value)
				e.replace(f.File, value.Range(), quote+word+quote)
			})
	}
}

// checkReceived goes by what reached Airflow, through mappings, factories and subclasses.
func (c *crossing) checkReceived(d *dag.DAG) {
	old := c.isOld(d)
	for _, a := range d.Arguments {
		if lost, isLost := lostByDAG(a.Name, old); isLost {
			c.reportReceived(lost, d, a)
		}
	}
	for _, t := range d.Tasks {
		operator := c.Operator(t)
		if operator.Class != nil && catalog.SQLConnectionKeyword(operator.Class.Name) != "" {
			c.keepConnection(d, t, catalog.SQLConnectionKeyword(operator.Class.Name))
		}
		for _, a := range t.Arguments {
			lost, isLost := lostByOperator(operator.Class, a.Name, old)
			isForFunction := t.Decorator != "" && a.Via == dag.ViaExpand
			isIgnored := a.Via == dag.ViaDefaultArgs && (lost.successor == "" && lost.fixable || lost.successor == "conn_id" || !old)
			if isLost && !isForFunction && !isIgnored && (t.Mapped || operator.Received(a.Name)) {
				c.reportReceived(lost, d, a)
			}
		}
		if a := t.Arguments.Get("trigger_rule"); a != nil && a.Value.Kind == dag.KindString {
			c.checkTriggerRule(d, a)
		}
	}
}

func (c *crossing) reportReceived(lost lostKeyword, d *dag.DAG, a dag.Argument) {
	sites := c.keySites(d, a)
	if slices.ContainsFunc(sites, func(s keySite) bool { return s.value != nil }) {
		c.reportKeyword(lost, sites, []*dag.DAG{d})
		return
	}
	found := c.report(within(d, a.Place), "%s", lost).affects(d)
	if spans := c.keysInData(d, a.Name); len(spans) > 0 && lost.fixable && lost.successor != "" {
		found.fix("Rename it to "+lost.successor, func(e *editor) {
			for file, found := range spans {
				for _, span := range found {
					e.replace(file, span, lost.successor)
				}
			}
			for _, read := range sites {
				read.rename(e, lost.successor)
			}
		})
	}
}

// keysInData finds a key in the YAML and JSON files that a DAG's file reads.
func (c *crossing) keysInData(d *dag.DAG, key string) map[string][]syntax.Span {
	pattern, spans := keyPattern(key), map[string][]syntax.Span{}
	for _, reading := range c.Readings {
		for _, name := range reading.Files {
			if file := c.sourceOf(name); reading.File == d.File && file != nil && !isPython(name) {
				for _, match := range pattern.FindAllStringSubmatchIndex(file.Text, -1) {
					spans[name] = append(spans[name], syntax.Span{Start: match[2], End: match[3]})
				}
			}
		}
	}
	return spans
}

func (c *crossing) reportKeyword(lost lostKeyword, sites []keySite, dags []*dag.DAG) {
	first := sites[0]
	found := c.report(first.file.at(first.key), "%s", lost).affects(dags...)
	call, _ := first.file.names().Parent(first.key).(*syntax.Call)
	value, _ := first.value.(*syntax.Constant)
	isOff := value != nil && (value.Kind == syntax.None || value.Kind == syntax.False)
	// Of two names for one thing, one is usually None.
	hasRival := call != nil && slices.ContainsFunc(call.Keywords, func(k *syntax.Keyword) bool {
		successor, _ := catalog.KeywordSuccessor(k.Name)
		return k != first.key && lost.successor != "" && (k.Name == lost.successor || successor == lost.successor)
	})
	switch isRead := slices.ContainsFunc(sites, func(s keySite) bool { return s.value == nil }); {
	case lost.name == "use_dill" && value != nil && value.Kind == syntax.True && call != nil && len(sites) == 1:
		found.fix("Use serializer", func(e *editor) { e.replace(first.file.File, first.key.Range(), `serializer="dill"`) })
	case !isRead && (lost.fixable && lost.successor == "" || isOff && (hasRival || lost.name == "use_dill")):
		found.fix("Remove it", func(e *editor) {
			for _, s := range sites {
				s.remove(e)
			}
		})
	case lost.fixable && lost.successor != "" && !hasRival:
		found.fix("Rename it to "+lost.successor, func(e *editor) {
			for _, s := range sites {
				s.rename(e, lost.successor)
			}
		})
	}
}

// keepConnection spells out a connection that an operator for one database took from default_args, or had by default.
func (c *crossing) keepConnection(d *dag.DAG, t *dag.Task, keyword string) {
	given := t.Arguments.Get(keyword)
	f, node := c.nodeAt(t.Place)
	if given != nil && given.Via != dag.ViaDefaultArgs || t.Arguments.Get("conn_id") != nil || f == nil {
		return
	}
	call, _ := node.(*syntax.Call)
	if t.Mapped && call != nil && syntax.LastName(call.Func) != "partial" {
		expand, _ := call.Func.(*syntax.Attribute)
		if call = nil; expand != nil {
			call, _ = expand.Value.(*syntax.Call)
		}
	}
	value := strconv.Quote(strings.TrimSuffix(keyword, "conn_id") + "default")
	if given != nil {
		value = ""
		if _, unpacked := c.nodeAt(given.Place); given.Place.File == f.File && isTopLevelName(f, unpacked) {
			value = given.Expr + `["` + keyword + `"]`
		} else if text, ok := given.Value.Str(); ok && c.isOnlyValue(t.Place, keyword, text) {
			value = strconv.Quote(text)
		}
	}
	found := c.report(f.at(node), "SQLExecuteQueryOperator, which replaces %s, must be given its connection as conn_id", t.Operator).affects(d)
	if call != nil && value != "" {
		found.fix("Give conn_id", func(e *editor) { e.python(f.File).AddArgument(call, "conn_id="+value) })
	}
}

func isTopLevelName(f *pyFile, n syntax.Node) bool {
	variable := f.names().Binding(n)
	return variable != nil && variable.Scope == f.names().Top && len(variable.Binders) == 1
}

// isOnlyValue reports whether all the tasks that are made at a place have this text for an argument.
func (c *crossing) isOnlyValue(place dag.Place, name, text string) bool {
	for t := range c.tasks() {
		if a := t.Arguments.Get(name); t.Place == place && (a == nil || a.Value.Text != text) {
			return false
		}
	}
	return true
}
