package check

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

func removedImport() *Rule {
	return &Rule{
		Name: "removed-import", Severity: Error, Upgrade: true,
		Summary: "A module, class or function is imported that Airflow 3, or the providers that go with it, no longer have.",
		Why:     "Airflow cannot load the file, or the task fails when it reaches the import.",
		Fix:     "Use what replaced it.",
		find:    across(func(c *crossing) { c.findImports(true) }),
	}
}

func movedImport() *Rule {
	return &Rule{
		Name: "moved-import", Severity: Note, Upgrade: true,
		Summary: "A file that was written for Airflow 2 imports a name from where Airflow 3 keeps it only for old code.",
		Why:     "Most such imports warn at every parse, and a later release will drop them.",
		Fix:     "Import it from airflow.sdk, or from the provider that has it now.",
		find:    across(func(c *crossing) { c.findImports(false) }),
	}
}

// An airflowImport is one name in "from airflow... import".
type airflowImport struct {
	*syntax.Alias
	dotted, home string
	gone         bool
}

func (c *crossing) findImports(gone bool) {
	c.findNamesInData(gone)
	for _, f := range c.files {
		if gone || f.old {
			c.unlessQuiet(f, func() { c.findImportsIn(f, gone) })
		}
	}
}

func (c *crossing) findImportsIn(f *pyFile, gone bool) {
	eachImport(f.tree, func(statement syntax.Stmt, module string, aliases []*syntax.Alias) {
		var stale []airflowImport
		for _, alias := range aliases {
			dotted := strings.TrimPrefix(module+"."+alias.Name, ".")
			lifetime, home := catalog.Fate(dotted)
			i := airflowImport{alias, dotted, home, isGone(lifetime, f.old)}
			switch isModule := module == "" || home == "" && catalog.Module(dotted) != ""; {
			case alias.Name == "*" && gone:
				c.checkStarImport(f, statement.(*syntax.ImportFrom), i)
			case alias.Name == "*":
			case lifetime == "" && gone && f.old && isOfAirflow2Itself(dotted):
				c.report(f.at(alias).atMost(Warning), "%s is not known to be in Airflow 3; look there, or do without it", dotted).affects(f.dags...)
			case isModule && gone:
				c.findModuleUses(f, i)
			case !isModule && (i.gone || home != "" && f.old) && !hasFallback(f, alias):
				stale = append(stale, i)
			}
		}
		for _, i := range stale {
			if i.gone == gone {
				c.reportImport(f, statement.(*syntax.ImportFrom), i, stale)
			}
		}
	})
}

// isOfAirflow2Itself leaves out the packages that providers and plugins add to, and the one that is new in 3.
func isOfAirflow2Itself(dotted string) bool {
	parts := strings.Split(dotted, ".")
	return len(parts) > 2 && !slices.Contains([]string{"providers", "macros", "sdk"}, parts[1])
}

// eachImport visits the statements that import from Airflow. The module is "" for a plain import.
func eachImport(tree *syntax.Module, visit func(statement syntax.Stmt, module string, aliases []*syntax.Alias)) {
	isAirflow := func(dotted string) bool { return strings.HasPrefix(dotted+".", "airflow.") }
	syntax.Inspect(tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ImportFrom:
			if n.Level == 0 && isAirflow(n.Module) {
				visit(n, n.Module, n.Names)
			}
		case *syntax.Import:
			visit(n, "", slices.DeleteFunc(slices.Clone(n.Names), func(a *syntax.Alias) bool { return !isAirflow(a.Name) }))
		case syntax.Expr:
			return false
		}
		return true
	})
}

// hasFallback reports whether an import stands under an if or a try, beside another of the same name that still works.
func hasFallback(f *pyFile, alias *syntax.Alias) bool {
	variable := f.names().Binding(alias)
	if variable == nil || len(variable.Binders) == 1 {
		return false
	}
	statement := f.names().Parent(alias)
	_, isTried := resolve.Enclosing[*syntax.Try](f.names(), statement)
	_, isChosen := resolve.Enclosing[*syntax.If](f.names(), statement)
	return (isTried || isChosen) && slices.ContainsFunc(variable.Binders, func(other resolve.Binder) bool {
		from, ok := other.Parent.(*syntax.ImportFrom)
		if !ok {
			return false
		}
		lifetime, _ := catalog.Fate(from.Module + "." + other.Node.(*syntax.Alias).Name)
		return other.Node != syntax.Node(alias) && !lifetime.Ended()
	})
}

func (c *crossing) reportImport(f *pyFile, statement *syntax.ImportFrom, i airflowImport, stale []airflowImport) {
	var uses []*syntax.Name
	if variable := f.names().Binding(i.Alias); variable != nil {
		uses = variable.Uses
	}
	guard, _ := f.names().Parent(statement).(*syntax.If)
	if isForTypes := guard != nil && syntax.LastName(guard.Test) == "TYPE_CHECKING"; isForTypes && (i.home == "" || !f.old) {
		return
	}
	found := c.report(f.at(i.Alias), "%s", fateOf(i.dotted, i.home, i.gone)).affects(f.dags...)
	switch {
	case i.home != "":
		found.fix("Import "+i.home, func(e *editor) { c.moveImports(e.python(f.File), f, statement, i, stale) })
	case !c.isPassedOn(f, i.Alias) && !slices.ContainsFunc(uses, func(use *syntax.Name) bool { return !canRetire(f, use, i.dotted) }):
		found.fix("Do without "+i.Name, func(e *editor) {
			for _, use := range uses {
				retire(e.python(f.File), use, i.dotted)
			}
			e.python(f.File).DropImport(i.Alias)
		})
	}
}

func fateOf(dotted, home string, gone bool) string {
	advice := ""
	switch _, name := splitDotted(dotted); {
	case !gone:
		return dotted + " has moved to " + home
	case home != "":
		advice = "; use " + home
	case name == "SubDagOperator":
		advice = "; build the SubDAG's tasks in a TaskGroup of its parent, where they get new ids and start a new history"
	case strings.HasPrefix(dotted, "airflow.www"):
		advice = "; a plugin's views now need the FAB provider, or a FastAPI app"
	case strings.HasPrefix(dotted, "airflow.providers.") || strings.HasPrefix(dotted, "airflow.contrib."):
		advice = "; the provider's changelog names what replaced it"
	case strings.HasPrefix(dotted, "airflow.kubernetes."):
		advice = "; use the classes of kubernetes.client.models"
	case strings.HasPrefix(dotted, "airflow.api."):
		advice = "; tasks can no longer use Airflow's database, so ask its REST API"
	}
	return "Airflow 3 has no " + dotted + advice
}

func localName(alias *syntax.Alias) string {
	if alias.AsName != "" {
		return alias.AsName
	}
	return alias.Name
}

// isPassedOn reports whether another file may take an imported name from this one.
func (c *crossing) isPassedOn(f *pyFile, alias *syntax.Alias) (passed bool) {
	name := localName(alias)
	module := strings.TrimSuffix(strings.TrimSuffix(f.File, ".py"), "/__init__")
	module = module[strings.LastIndexByte(module, '/')+1:]
	for _, other := range c.files {
		if other == f || !other.mentions(name) {
			continue
		}
		passed = passed || other.mentions(module+"."+name) && !strings.Contains(name, module)
		each(other.tree, func(from *syntax.ImportFrom) {
			_, last := splitDotted(from.Module)
			isFromHere := !strings.HasPrefix(from.Module, "airflow.") && (last == module || last == "")
			passed = passed || isFromHere && slices.ContainsFunc(from.Names, func(a *syntax.Alias) bool { return a.Name == name || a.Name == "*" })
		})
	}
	return passed
}

// moveImports merges an import with the others that open the file. One that stands elsewhere, or has a comment, stays where it is.
func (c *crossing) moveImports(edited *rewrite.File, f *pyFile, statement *syntax.ImportFrom, one airflowImport, stale []airflowImport) {
	if edited.IsPlainOpening(statement) {
		edited.DropImport(one.Alias)
		edited.AddImport(c.moved(edited, f, one))
		return
	}
	var imports []rewrite.Import
	for _, alias := range statement.Names {
		imported := rewrite.Import{Module: statement.Module, Name: alias.Name, Local: localName(alias)}
		if at := slices.IndexFunc(stale, func(i airflowImport) bool { return i.Alias == alias && i.home != "" }); at >= 0 {
			imported = c.moved(edited, f, stale[at])
		}
		imports = append(imports, imported)
	}
	edited.Reimport(statement, imports)
}

// moved returns the import that takes the place of one, and gives its uses the new name where that is free.
func (c *crossing) moved(edited *rewrite.File, f *pyFile, i airflowImport) rewrite.Import {
	module, name := splitDotted(i.home)
	imported, variable := rewrite.Import{Module: module, Name: name, Local: localName(i.Alias)}, f.names().Binding(i.Alias)
	if name == i.Name {
		return imported
	}
	for _, use := range variable.Uses {
		if call, ok := f.names().Parent(use).(*syntax.Call); ok && call.Func == syntax.Expr(use) {
			keepArguments(edited, call, i.Name)
		}
	}
	isFree := true
	for identifier := range f.names().Identifiers {
		isFree = isFree && identifier != name
	}
	if namesake := f.names().Top.Variables[name]; namesake != nil && namesake.OnlyImported() {
		_, home := catalog.Fate(namesake.Import)
		isFree = home == i.home || namesake.Import == i.home
	}
	if isFree && i.AsName == "" && len(variable.Binders) == 1 && !c.isPassedOn(f, i.Alias) {
		imported.Local = name
		for _, use := range variable.Uses {
			edited.Replace(use.Span, name)
		}
	}
	return imported
}

// keepArguments follows a class or a function whose successor takes its arguments in another way.
func keepArguments(f *rewrite.File, call *syntax.Call, class string) {
	if class == "Dataset" && len(call.Args) == 2 { // an Asset's second is its uri
		f.NameArgument(call.Args[1], "extra")
	}
	for _, k := range call.Keywords {
		if class == "DatasetOrTimeSchedule" && k.Name == "datasets" {
			f.RenameKeyword(k, "assets")
		} else if class == "make_aware" && k.Name != "" {
			f.RenameKeyword(k, map[string]string{"value": "v", "timezone": "tz"}[k.Name])
		}
	}
}

// checkStarImport spells out the names that the file takes from a module. One that is kept only for old code gives a star nothing.
func (c *crossing) checkStarImport(f *pyFile, statement *syntax.ImportFrom, star airflowImport) {
	var imports []rewrite.Import
	for _, use := range f.names().Uses {
		lifetime, home := catalog.Fate(statement.Module + "." + use.ID)
		module, name := splitDotted(home)
		imported := rewrite.Import{Module: module, Name: name, Local: use.ID}
		if home != "" && f.names().Binding(use) == nil && !slices.Contains(imports, imported) && (star.gone || f.old || isGone(lifetime, false)) {
			imports = append(imports, imported)
		}
	}
	if imports == nil && !star.gone {
		return
	}
	found := c.report(f.at(star.Alias), "on Airflow 3, %s no longer gives its names to import *", statement.Module).affects(f.dags...)
	if isShim := strings.HasPrefix(statement.Module, "airflow.operators.") || strings.HasPrefix(statement.Module, "airflow.sensors."); !star.gone && !isShim {
		imports = append([]rewrite.Import{{Module: statement.Module, Name: "*", Local: "*"}}, imports...)
	}
	if imports != nil {
		found.fix("Import the names from where they are now", func(e *editor) { e.python(f.File).Reimport(statement, imports) })
	}
}

// findModuleUses judges the names that are reached through an imported module, and then the import itself.
func (c *crossing) findModuleUses(f *pyFile, i airflowImport) {
	variable, isUsed := f.names().Binding(i.Alias), false
	if variable == nil || hasFallback(f, i.Alias) {
		return
	}
	for _, use := range variable.Uses {
		chain := f.names().Chain(use)
		for len(chain) > 1 && isAirflowModule(qualified(f, chain[0], i)) {
			chain = chain[1:]
		}
		e, dotted := chain[0], qualified(f, chain[0], i)
		isUsed = isUsed || strings.HasPrefix(dotted+".", i.dotted+".")
		lifetime, home := catalog.Fate(dotted)
		if !isGone(lifetime, f.old) {
			continue
		}
		found := c.report(f.at(e), "%s", fateOf(dotted, home, true)).affects(f.dags...)
		if module, name := splitDotted(home); home != "" {
			found.fix("Use "+home, func(edit *editor) {
				edit.replace(f.File, e.Range(), edit.python(f.File).Spell(module, name))
				if call, ok := f.names().Parent(e).(*syntax.Call); ok && call.Func == e {
					keepArguments(edit.python(f.File), call, syntax.LastName(e))
				}
			})
		} else if canRetire(f, e, dotted) {
			found.fix("Do without "+syntax.LastName(e), func(edit *editor) { retire(edit.python(f.File), e, dotted) })
		}
	}
	if !isUsed && isGone(catalog.Module(i.dotted), f.old) {
		c.report(f.at(i.Alias), "%s", fateOf(i.dotted, "", true)).affects(f.dags...).fix("Remove the import", func(e *editor) {
			if bindsAirflow := variable.Name == "airflow" && len(variable.Uses) > 0; bindsAirflow && len(variable.Binders) == 1 {
				e.replace(f.File, i.Span, "airflow")
			} else {
				e.python(f.File).DropImport(i.Alias)
			}
		})
	}
}

func isAirflowModule(dotted string) bool {
	_, home := catalog.Fate(dotted)
	return catalog.Module(dotted) != "" && home == ""
}

// qualified is the dotted name of a chain that starts with an imported module.
func qualified(f *pyFile, e syntax.Expr, i airflowImport) string {
	_, rest := syntax.Dotted(e)
	if _, isPlain := f.names().Parent(i.Alias).(*syntax.Import); isPlain && i.AsName == "" {
		return "airflow" + rest
	}
	return i.dotted + rest
}

// canRetire reports whether a use of a function that has no successor can be written without it.
func canRetire(f *pyFile, use syntax.Expr, dotted string) bool {
	switch _, name := splitDotted(dotted); parent := f.names().Parent(use).(type) {
	case *syntax.Call:
		_, isStarred := parent.Argument(len(parent.Args), "").(*syntax.Starred)
		isPlainCall := parent.Func == use && parent.Argument(-1, "") == nil && !isStarred
		return isPlainCall && (name == "days_ago" && parent.Argument(0, "n") != nil || zoneTest(name) != "" && len(parent.Args) == 1)
	case *syntax.FunctionDef:
		return name == "apply_defaults"
	}
	return false
}

// zoneTest returns what, after a date, does the work of one of Airflow 2's tests for a time zone, or "".
func zoneTest(name string) string {
	return map[string]string{"is_naive": ".utcoffset() is None", "is_localized": ".utcoffset() is not None"}[name]
}

func retire(f *rewrite.File, use syntax.Expr, dotted string) {
	call, isCall := f.Parent(use).(*syntax.Call)
	if !isCall { // a decorator, whose work BaseOperator's metaclass does
		start, _ := f.LineStart(use.Range().Start)
		end, _ := f.NextLine(use.Range().End)
		f.Replace(syntax.Span{Start: start, End: end}, "")
		return
	}
	if _, name := splitDotted(dotted); zoneTest(name) != "" {
		date := f.Source(call.Args[0])
		if first, _ := syntax.Dotted(call.Args[0]); first == nil {
			date = "(" + date + ")"
		}
		test := date + zoneTest(name)
		if _, isWholeCondition := f.Parent(call).(*syntax.If); !isWholeCondition {
			test = "(" + test + ")"
		}
		f.Replace(call.Span, test)
		return
	}
	quote := quoteAt(f.Module, call)
	text := f.SpellModule("pendulum") + ".today(" + quote + "UTC" + quote + ").subtract(days=" + f.Source(call.Argument(0, "n")) + ")"
	var clock []string
	for position, name := range []string{"hour", "minute", "second", "microsecond"} {
		if given := call.Argument(1+position, name); given != nil {
			clock = append(clock, name+"="+f.Source(given))
		}
	}
	if clock != nil {
		text += ".replace(" + strings.Join(clock, ", ") + ")"
	}
	f.Replace(call.Span, text)
}

// quoteAt returns the quotation mark for a new string beside a node. Before Python 3.12, an f-string cannot hold its own.
func quoteAt(names *resolve.Module, n syntax.Node) string {
	file := names.Tree.File
	own := file.Slice(n.Range())
	if outer, ok := resolve.Enclosing[*syntax.JoinedStr](names, n); ok && !strings.Contains(own, `"`) {
		if strings.Contains(own, "'") || strings.HasSuffix(file.Slice(outer.Span), `"`) {
			return "'"
		}
	} else if !ok && strings.Count(file.Text, "'") > strings.Count(file.Text, `"`) {
		return "'"
	}
	return `"`
}
