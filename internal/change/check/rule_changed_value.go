package check

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func changedValue() *Rule {
	return &Rule{
		Name: "changed-value", Severity: Warning, Upgrade: true,
		Summary: "Code that was written for Airflow 2 relies on a value, a type or an exception that is another on Airflow 3.",
		Why:     "A test that held no longer does, a message shows the name of an enum, or a missing Variable is no longer caught.",
		Fix:     "Write it as the message says.",
		find: across(func(c *crossing) {
			if !slices.ContainsFunc(c.files, func(f *pyFile) bool { return f.old }) {
				return
			}
			for _, u := range c.flow().Uses {
				if _, old := c.dagsOf(u.Owners, c.byName[u.File]); old {
					c.checkValue(c.byName[u.File], u)
				}
			}
			for _, s := range c.templates() {
				if s.old {
					s.walk(func(x, parent *jinja.Expr) { c.checkTemplateValue(s, x, parent) })
				}
			}
			for _, f := range c.files {
				if f.old {
					c.findMissingVariables(f)
					c.findRenamedWords(f)
					c.findConnectionMethods(f)
					c.findLostOptions(f)
					c.findRefusedAssets(f)
				}
			}
			c.findRenamedInScripts()
		}),
	}
}

const (
	printsAsEnum = "on Airflow 3, %s is an enum that prints with the name of its class; print its value"
	isNeverNone  = "on Airflow 3, %s is a proxy that is never None itself; test whether it is true"
	oldRunType   = "dataset_triggered"
	newRunType   = "asset_triggered"
	oldDateName  = "AIRFLOW_CTX_EXECUTION_DATE"
	newDateName  = "AIRFLOW_CTX_LOGICAL_DATE"
)

func isEnum(path string) bool {
	return path == "dag_run.run_type" || path == "dag_run.state" || path == "ti.state"
}

func isProxy(path string) bool {
	return strings.HasPrefix(path, "prev_") && strings.HasSuffix(path, "_success") && path != "prev_execution_date_success"
}

func (c *crossing) checkValue(f *pyFile, u *taskcode.Use) {
	parent := f.names().Parent(u.Node)
	test, _ := parent.(*syntax.Compare)
	entry, _ := parent.(*syntax.Subscript)
	_, isGuarded := u.Node.(*syntax.BoolOp)
	switch {
	case isEnum(u.Path) && isPrinted(f, u.Node) && !isGuarded:
		c.report(f.at(u.Node), printsAsEnum, u.Path).affects(f.dags...).fix("Print its value", func(e *editor) { e.python(f.File).Wrap(u.Node, "", ".value") })
	case isProxy(u.Path) && test != nil && (test.Ops[0] == syntax.Is || test.Ops[0] == syntax.IsNot) && !isGuarded:
		c.report(f.at(u.Node), isNeverNone, u.Path).affects(f.dags...).fix("Let it be None", func(e *editor) { e.python(f.File).Wrap(u.Node, "(", " or None)") })
	case u.Path == "dag_run.run_type" && test != nil:
		each(test, func(literal *syntax.Constant) {
			if literal.Str == oldRunType {
				c.report(f.at(literal), "Airflow 3 calls this kind of run %s", newRunType).affects(f.dags...).
					fix("Rename it", func(e *editor) { e.python(f.File).ReplaceString(literal, newRunType) })
			}
		})
	case strings.HasSuffix(u.Path, "let_events") && entry != nil && holdsText(f, entry.Slice):
		c.report(f.at(entry.Slice), "on Airflow 3, %s takes an Asset and not its URI", u.Path).affects(f.dags...).fix("Give an Asset", func(e *editor) {
			e.python(f.File).Wrap(entry.Slice, e.python(f.File).Spell("airflow.sdk", "Asset")+"(", ")")
		})
	}
}

func holdsText(f *pyFile, e syntax.Expr) bool {
	constant := f.names().Binding(e).Value()
	return isText(e) || constant != nil && isText(constant)
}

// isPrinted reports whether an expression is made into text.
func isPrinted(f *pyFile, n syntax.Node) bool {
	parent := f.names().Parent(n)
	switch parent.(type) {
	case *syntax.Tuple, *syntax.Keyword:
		parent = f.names().Parent(parent)
	}
	switch parent := parent.(type) {
	case *syntax.FormattedValue:
		return true
	case *syntax.BinOp:
		return parent.Op == syntax.Mod
	case *syntax.Call:
		return parent.Func != n && (syntax.LastName(parent.Func) == "str" || taskcode.Method(parent) == "format")
	}
	return false
}

func (c *crossing) checkTemplateValue(s *templateSource, x, parent *jinja.Expr) {
	switch path := templatePath(x); {
	case isEnum(path) && (slices.Contains(s.Outputs, x) || parent != nil && slices.Contains(parent.Ops, "~")):
		c.report(s.at(x.Start, x.End), printsAsEnum, path).affects(s.dags...).fix("Print its value", func(e *editor) { s.wrap(e, x, "", ".value") })
	case isProxy(path) && parent != nil && parent.Kind == jinja.Test && parent.Text == "none":
		c.report(s.at(x.Start, x.End), isNeverNone, path).affects(s.dags...).fix("Let it be none", func(e *editor) { s.wrap(e, x, "(", " or none)") })
	case x.Kind == jinja.String && x.Text == oldRunType && strings.Contains(s.text, "run_type"):
		c.report(s.at(x.Start, x.End), "Airflow 3 calls this kind of run %s", newRunType).affects(s.dags...).
			fix("Rename it", func(e *editor) { s.replace(e, x, `"`+newRunType+`"`) })
	}
}

// findMissingVariables finds the handlers of KeyError that were meant for a Variable that is not set.
func (c *crossing) findMissingVariables(f *pyFile) {
	if !f.mentions("KeyError", "LookupError") {
		return
	}
	mayBeMissing := func(tree *syntax.Module, call *syntax.Call) bool {
		callee := c.byName[c.Repo.Display(tree.File.Path)].names().Qualified(call.Func)
		return strings.HasPrefix(callee, "airflow.") && strings.HasSuffix(callee, ".Variable.get") &&
			call.Argument(1, "default_var") == nil && call.Argument(1, "default") == nil
	}
	check := func(caught syntax.Expr, body []syntax.Stmt) {
		each(caught, func(name *syntax.Name) {
			isCaught := (name.ID == "KeyError" || name.ID == "LookupError") && !strings.Contains(f.text(caught), "AirflowRuntimeError")
			if !isCaught || !slices.ContainsFunc(body, func(s syntax.Stmt) bool { return c.flow().Reaches(f.tree, s, mayBeMissing) }) {
				return
			}
			found := c.report(f.at(name), "on Airflow 3, a Variable that is not set raises AirflowRuntimeError, and not KeyError").affects(f.dags...)
			found.fix("Catch both", func(e *editor) {
				edited := e.python(f.File)
				if other := ", " + edited.Spell("airflow.sdk.exceptions", "AirflowRuntimeError"); caught == syntax.Expr(name) {
					edited.Wrap(name, "(", other+")")
				} else {
					edited.Wrap(name, "", other)
				}
			})
		})
	}
	each(f.tree, func(try *syntax.Try) {
		for _, handler := range try.Handlers {
			if handler.Type != nil {
				check(handler.Type, try.Body)
			}
		}
	})
	each(f.tree, func(with *syntax.With) {
		if call, ok := with.Items[0].Context.(*syntax.Call); ok && syntax.LastName(call.Func) == "suppress" {
			check(call, with.Body)
		}
	})
}

// findConnectionMethods finds the accessors of the database's model on what a hook gives, which is now the SDK's Connection.
func (c *crossing) findConnectionMethods(f *pyFile) {
	if !f.mentions("get_connection") {
		return
	}
	each(f.tree, func(call *syntax.Call) {
		verb, field, _ := strings.Cut(taskcode.Method(call), "_")
		if verb != "get" && verb != "set" || field != "password" && field != "extra" {
			return
		}
		method := call.Func.(*syntax.Attribute)
		if !holdsConnection(f, method.Value) {
			return
		}
		found := c.report(f.at(call), "on Airflow 3, a hook's connection has no %s; use its %s", method.Attr, field).affects(f.dags...)
		if verb == "get" {
			found.fix("Use "+field, func(e *editor) {
				e.replace(f.File, syntax.Span{Start: method.End - len(method.Attr), End: call.End}, field)
			})
		}
	})
}

// findLostOptions finds the options that are read from Airflow's configuration by a name that it no longer has.
func (c *crossing) findLostOptions(f *pyFile) {
	if !f.mentions("conf.get") {
		return
	}
	each(f.tree, func(call *syntax.Call) {
		section, key := call.Argument(0, "section"), call.Argument(1, "key")
		sectionName, _ := syntax.StringOf(section)
		keyName, _ := syntax.StringOf(key)
		successor, isLost := catalog.LostOption(strings.ToLower(sectionName + "." + keyName))
		if !isLost || !strings.Contains(calleeOf(f, call.Func), ".conf.get") {
			return
		}
		found := c.report(f.at(call), "Airflow 3 has no option %s in [%s]", keyName, sectionName).affects(f.dags...)
		if newSection, newKey := splitDotted(successor); successor != "" {
			found.fix("Read "+successor, func(e *editor) {
				e.python(f.File).ReplaceString(section, newSection)
				e.python(f.File).ReplaceString(key, newKey)
			})
		}
	})
}

// findRefusedAssets has no fix, as a new URI is a new asset for every DAG that waits for it, here or elsewhere.
func (c *crossing) findRefusedAssets(f *pyFile) {
	if !f.mentions("Dataset", "Asset") {
		return
	}
	body := taskcode.Of(f.tree, f.tree)
	each(f.tree, func(call *syntax.Call) {
		_, class := splitDotted(calleeOf(f, call.Func))
		uri := cmp.Or(call.Argument(-1, "uri"), call.Argument(0, "name"))
		if class != "Dataset" && class != "Asset" || uri == nil {
			return
		}
		for _, v := range body.Values(uri) {
			if text, known := v.Str(); known && catalog.RefusesAsset(text) {
				c.report(f.at(call), "on Airflow 3, the provider for %q refuses it as incomplete, and the file does not load; "+
					"give the host and whole path, or a plain name, in every DAG that uses it", text).affects(f.dags...)
			}
		}
	})
}

// holdsConnection reports whether an expression is a call of get_connection, or is assigned one somewhere in the file.
func holdsConnection(f *pyFile, e syntax.Expr) (holds bool) {
	asks := func(e syntax.Expr) bool {
		call, ok := e.(*syntax.Call)
		return ok && syntax.LastName(call.Func) == "get_connection"
	}
	each(f.tree, func(assign *syntax.Assign) {
		target := assign.Targets[0]
		holds = holds || asks(assign.Value) && f.text(target) == f.text(e) && f.names().Binding(target) == f.names().Binding(e)
	})
	return holds || asks(e)
}

func (c *crossing) findRenamedWords(f *pyFile) {
	if f.mentions("DATASET_TRIGGERED") {
		each(f.tree, func(member *syntax.Attribute) {
			if strings.HasSuffix(calleeOf(f, member), ".DagRunType.DATASET_TRIGGERED") {
				c.report(f.at(member), "Airflow 3 calls this kind of run ASSET_TRIGGERED").affects(f.dags...).
					fix("Rename it", func(e *editor) { e.python(f.File).RenameAttribute(member, "ASSET_TRIGGERED") })
			}
		})
	}
	c.findOldDateName(&templateSource{site: f.site, file: f.tree.File, dags: f.dags})
}

func (c *crossing) findRenamedInScripts() {
	for _, s := range c.templates() {
		if s.old && s.literal == nil {
			c.findOldDateName(s)
		}
	}
}

// findOldDateName searches a whole file for the environment variable.
func (c *crossing) findOldDateName(s *templateSource) {
	for at := 0; strings.Contains(s.file.Text[at:], oldDateName) && !strings.Contains(s.file.Text, newDateName); {
		start := at + strings.Index(s.file.Text[at:], oldDateName)
		at = start + len(oldDateName)
		span := syntax.Span{Start: start, End: at}
		c.report(s.at(start, at), "Airflow 3 calls this variable %s", newDateName).affects(s.dags...).
			fix("Rename it", func(e *editor) { e.replace(s.File, span, newDateName) })
	}
}
