package check

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/prose"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

func undefinedName() *Rule {
	return &Rule{
		Name: "undefined-name", Severity: Error,
		Summary: "Code that does not run while the file is parsed uses a name that nothing defines, a variable before it is set, or a name that your own module lacks. " +
			"Where no task is seen to run it, it is a warning.",
		Why:  "The DAG loads, and the task fails when it comes to that line.",
		Fix:  "Import or define the name. A function that runs in a virtualenv or container sees none of its file: import inside it.",
		find: findUndefinedNames,
	}
}

// A nameFault is the first use of a name that will raise.
type nameFault struct {
	node    syntax.Node
	message string
	// member is what a module lacks, if that is the fault.
	member string
}

func findUndefinedNames(p *pass) {
	const mostUnsure = 3 // in one file: with more it is a fragment, or long dead
	// The line at which loading stops has its finding already.
	for at := range p.faults(reader.FaultException) {
		p.clear(lineOf(at), "")
	}
	for _, f := range p.codeFiles() {
		unsure := 0
		for _, fault := range p.nameFaults(f) {
			at := p.inTask(f, fault.node)
			if fault.member != "" && p.isSetFromOutside(fault.member) {
				p.clear(lineOf(at), "")
				continue
			} else if at.limit != "" {
				unsure++
			}
			if at.suspicion = p.suspicion(lineOf(at), ""); at.limit == "" || unsure <= mostUnsure {
				p.report(at.probable(strings.HasSuffix(fault.message, mayBeUnset)), "%s", fault.message)
			}
		}
	}
	p.findNamesLeftBehind()
}

func lineOf(at site) dag.Place { return dag.Place{File: at.File, Line: at.Line} }

// nameFaults are the same for all DAG files that find modules in the same places.
func (p *pass) nameFaults(f codeFile) []nameFault {
	type key struct {
		tree     *syntax.Module
		late     bool
		importer string
	}
	return repo.Once(p.Repo.Files, key{f.tree, f.late, p.code.Importer(f.dagFile).Key()}, func() (faults []nameFault) {
		told, names, alone := map[string]bool{}, resolve.Of(f.tree), p.alone(f.dagFile)
		report := func(name, exception string, fault nameFault) {
			if !told[name] && !isHandled(names, fault.node, exception, "NameError") && !neverRunsInAirflow(names, fault.node) {
				told[name], faults = true, append(faults, fault)
			}
		}
		alone.findUnbound(f, report)
		alone.findMissingMembers(f, report)
		return faults
	})
}

const mayBeUnset = " is set only under an if that has no else, and is used whichever way that goes"

type nameReporter func(name, exception string, fault nameFault)

func (p *pass) findUnbound(f codeFile, report nameReporter) {
	names := resolve.Of(f.tree)
	for _, use := range names.Uses {
		variable := names.Binding(use)
		switch {
		case variable != nil && isUsedBeforeSet(names, variable, use):
			report(use.ID, "UnboundLocalError", nameFault{node: use, message: use.ID + " is used before the function sets it"})
		case variable != nil && isSetOnOneWayOnly(names, variable, use):
			report(use.ID, "UnboundLocalError", nameFault{node: use, message: use.ID + mayBeUnset})
		case variable != nil || strings.HasPrefix(use.ID, "__") || eval.LookupBuiltin(use.ID) != nil:
		case names.ChangesGlobals() || p.mayBeStarred(f.tree, f.site, use.ID, 0) || names.InAnnotation(use):
		default:
			report(use.ID, "NameError", nameFault{node: use, message: use.ID + " is not defined or imported"})
		}
	}
}

// isUsedBeforeSet reports whether a function's own variable is read before every place that sets it, and outside any loop.
func isUsedBeforeSet(names *resolve.Module, variable *resolve.Binding, use *syntax.Name) bool {
	function, isLocal := variable.Scope.Node.(*syntax.FunctionDef)
	if !isLocal || slices.ContainsFunc(variable.Binders, func(by resolve.Binder) bool { return setsBefore(by, use) }) {
		return false
	}
	for n := names.Parent(use); n != syntax.Node(function); n = names.Parent(n) {
		switch n.(type) {
		case nil, *syntax.For, *syntax.While, *syntax.FunctionDef, *syntax.Lambda, *syntax.GeneratorExp:
			return false
		}
	}
	return !strings.Contains(names.Tree.File.Slice(function.Span), "nonlocal ") && !names.InAnnotation(use)
}

// isSetOnOneWayOnly reports a variable that is set once, in an if with no else, and is used in a simple statement after that if.
func isSetOnOneWayOnly(names *resolve.Module, variable *resolve.Binding, use *syntax.Name) bool {
	function, isLocal := variable.Scope.Node.(*syntax.FunctionDef)
	if !isLocal || len(variable.Binders) != 1 {
		return false
	}
	statementAt := func(offset int) int {
		return slices.IndexFunc(function.Body, func(s syntax.Stmt) bool { return s.Range().Start <= offset && offset < s.Range().End })
	}
	set, used := statementAt(variable.Binders[0].Node.Range().Start), statementAt(use.Start)
	if set < 0 || used <= set {
		return false
	}
	branch, ok := function.Body[set].(*syntax.If)
	if !ok || branch.Else != nil || branch.Test.Range().Contains(variable.Binders[0].Node.Range()) {
		return false
	}
	// A search that sets it deeper down is taken to find what it looks for.
	if loop, ok := resolve.Enclosing[*syntax.For](names, variable.Binders[0].Node); ok && branch.Contains(loop.Span) {
		return false
	}
	// Another test may keep that way from coming here.
	isTested := false
	for _, statement := range function.Body[:used+1] {
		syntax.Inspect(statement, func(n syntax.Node) bool {
			switch n.(type) {
			case *syntax.Return, *syntax.Raise, *syntax.Assert:
				isTested = isTested || n != syntax.Node(function.Body[used])
			case *syntax.If, *syntax.IfExp, *syntax.BoolOp, *syntax.Try, *syntax.For, *syntax.While, *syntax.Match, *syntax.FunctionDef, *syntax.Lambda:
				isTested = isTested || n.Range().Contains(use.Span)
			}
			return !isTested
		})
	}
	return !isTested
}

func setsBefore(by resolve.Binder, use *syntax.Name) bool {
	switch parent := by.Parent.(type) {
	case *syntax.Assign, *syntax.AnnAssign, *syntax.AugAssign:
		return parent.Range().End <= use.Start
	case *syntax.NamedExpr: // a conditional expression runs its middle first
		return true
	}
	return by.Node.Range().Start <= use.Start
}

// mayBeStarred reports whether an "import *" of a module may bring a name.
func (p *pass) mayBeStarred(tree *syntax.Module, at site, name string, depth int) (may bool) {
	const deepest = 4
	if resolve.Of(tree).Top.Variables["*"] == nil {
		return false
	}
	syntax.EachStatement(tree, func(statement syntax.Stmt, _ bool) {
		if from, ok := statement.(*syntax.ImportFrom); ok && from.Names[0].Name == "*" && !may {
			source := at
			source.File = p.code.Find(strings.Repeat(".", from.Level)+from.Module, at.File, at.dagFile).File
			if may = source.File == "" || depth > deepest || p.tree(source.File) == nil || strings.HasSuffix(source.File, "__init__.py"); !may {
				names := resolve.Of(p.tree(source.File))
				may = names.Top.Variables[name] != nil || names.ChangesGlobals() || p.mayBeStarred(names.Tree, source, name, depth+1)
			}
		}
	})
	return may
}

// neverRunsInAirflow reports code under a test of __name__ or TYPE_CHECKING.
func neverRunsInAirflow(names *resolve.Module, n syntax.Node) bool {
	for ; n != nil; n = names.Parent(n) {
		if branch, ok := n.(*syntax.If); ok {
			test := names.Tree.File.Slice(branch.Test.Range())
			if strings.Contains(test, "__name__") || strings.Contains(test, "TYPE_CHECKING") {
				return true
			}
		}
	}
	return false
}

// findMissingMembers looks for what is taken from a module that lacks it: one of the user's, or datetime, whose class has the same name.
func (p *pass) findMissingMembers(f codeFile, report nameReporter) {
	names := resolve.Of(f.tree)
	lacks := func(n syntax.Node, dotted, exception string) {
		if found := p.code.Find(dotted, f.File, f.dagFile); found.Lacks != "" {
			report(dotted, exception, nameFault{n, found.File + " has no " + found.Lacks + didYouMean(found.Lacks, p.topNames(found.File)), found.Lacks})
		}
	}
	for _, statement := range p.Repo.Imports(p.Repo.Name(f.File), p.code.Importer(f.dagFile)) {
		from, ok := statement.Stmt.(*syntax.ImportFrom)
		if !ok || !statement.InFunction && !f.late || from.Names[0].Name == "*" || isHandled(names, from, "Exception", "ModuleNotFoundError") {
			continue
		}
		for _, alias := range from.Names {
			lacks(alias, strings.Repeat(".", from.Level)+strings.TrimPrefix(from.Module+"."+alias.Name, "."), "ImportError")
		}
	}
	text := f.tree.File.Text
	for _, use := range names.Uses {
		variable := names.Binding(use)
		if variable == nil || variable.Import == "" || !isImportedOneWay(variable) || use.End == len(text) {
			continue
		}
		member, ok := "", text[use.End] == '.'
		if ok {
			member = leadingName(text[use.End+1:])
		}
		switch {
		case variable.Import == "datetime" && (text[use.End] == '(' || isOfDatetimeClass(member)):
			report(use.ID, "AttributeError", nameFault{node: use, message: use.ID + " is the module here, not its class; write from datetime import datetime"})
		case variable.Import == "datetime.datetime" && slices.Contains([]string{"datetime", "timedelta", "timezone", "UTC"}, member):
			report(use.ID, "AttributeError", nameFault{node: use, message: use.ID + " is the class here, not the module, and has no " + member})
		case member != "" && p.code.Find(variable.Import, f.File, f.dagFile).Lacks == "":
			lacks(use, variable.Import+"."+member, "AttributeError")
		}
	}
}

func isOfDatetimeClass(member string) bool {
	return slices.Contains([]string{"now", "today", "utcnow", "strptime", "strftime", "combine"}, member) || strings.HasPrefix(member, "from")
}

// isImportedOneWay reports whether a variable is certainly what its last import makes it.
func isImportedOneWay(variable *resolve.Binding) bool {
	starred := variable.Scope.Variables["*"]
	if starred != nil && starred.Binders[len(starred.Binders)-1].End() > variable.Binders[len(variable.Binders)-1].End() {
		return false
	}
	return len(variable.Binders) == 1
}

func leadingName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool { return r != '_' && r < 0x80 && !isAlphanumeric(byte(r)) })
	if end < 0 {
		return text
	}
	return text[:end]
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// isSetFromOutside reports whether any file may assign to an attribute of this name.
func (p *pass) isSetFromOutside(name string) bool {
	return slices.ContainsFunc(p.codeFiles(), func(f codeFile) bool { return strings.Contains(f.tree.File.Text, "."+name+" = ") })
}

func (p *pass) topNames(file string) (names []string) {
	for name := range resolve.Of(p.tree(file)).Top.Variables {
		names = append(names, name)
	}
	return names
}

func didYouMean(name string, valid []string) string {
	if _, near := prose.Nearest(name, valid); near {
		return "; " + prose.Hint(name, valid)
	}
	return ""
}

// findNamesLeftBehind is for operators that send only the function's own source to another interpreter.
func (p *pass) findNamesLeftBehind() {
	isolating := []string{"_BasePythonVirtualenvOperator", "PythonVirtualenvOperator", "ExternalPythonOperator"}
	for t := range p.tasks() {
		b := t.Callable()
		if b == nil || t.Decorator != "task.docker" && t.Decorator != "task.kubernetes" && !slices.ContainsFunc(isolating, t.Is) {
			continue
		}
		told := map[string]bool{}
		for _, use := range b.Names().Free(b.Node) {
			// The script that Airflow writes has imports of its own.
			inScript := slices.Contains([]string{"sys", "os", "pickle", "dill", "cloudpickle", "virtualenv_string_args"}, use.ID)
			if !told[use.ID] && !inScript && b.Names().Binding(use) != b.Names().Binding(b.Node) && !b.Names().InAnnotation(use) {
				told[use.ID] = true
				p.report(reachedFrom(t, b.Place(use)), "%s comes from outside the function, which runs alone in another interpreter", use.ID)
			}
		}
	}
}
