package rewrite

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// LineWidth is the longest line that is written, where there is a choice.
const LineWidth = 100

// Sections sorts top-level packages as PEP 8 does: the standard library, other libraries, and the project's own.
type Sections struct{ IsStandard, IsOwn func(top string) bool }

// An Import is "from Module import Name as Local", or with no name "import Module as Local".
type Import struct{ Module, Name, Local string }

type imports struct {
	added        []Import
	dropped      map[syntax.Node]bool // aliases
	spelled      map[*resolve.Binding]bool
	afterImports string
}

// AddImport adds an import to those that open the file, and returns its local name.
func (f *File) AddImport(added Import) string {
	if f.taken[added.Local] = true; !slices.Contains(f.added, added) {
		f.added = append(f.added, added)
	}
	return added.Local
}

// Added returns the imports that have been added.
func (f *File) Added() []Import { return f.added }

// DropImport removes one name from an import statement, unless Spell has come to use it. It reports whether it did.
// An if or try that held nothing but dropped imports goes too.
func (f *File) DropImport(alias *syntax.Alias) bool {
	f.dropped[alias] = !f.spelled[f.Binding(alias)]
	return f.dropped[alias]
}

// AfterImports adds text below the imports that open the file.
func (f *File) AfterImports(text string) { f.afterImports += text }

// BeforeOwnImports adds a line above the opening imports of the project's own modules, or else below all.
func (f *File) BeforeOwnImports(line string) {
	leading, at := f.leadingImports(nil)
	if i := slices.IndexFunc(leading, f.importsOwn); i >= 0 {
		at, _ = f.LineStart(leading[i].Range().Start)
	}
	f.Insert(at, line)
}

// Spell returns how the top level can write a library's name, and imports it if need be.
func (f *File) Spell(library, name string) string {
	for _, a := range f.added {
		if a.Module == library && a.Name == name && (a.Local == name || f.Top.Variables[a.Local] == nil) {
			return a.Local
		}
	}
	for _, local := range slices.Sorted(maps.Keys(f.Top.Variables)) {
		if b := f.Top.Variables[local]; f.alwaysImports(b, library+"."+name) {
			return local
		} else if f.alwaysImports(b, library) {
			return local + "." + name
		}
	}
	return f.AddImport(Import{library, name, f.Fresh(name, "_")})
}

// SpellModule is Spell for a whole library.
func (f *File) SpellModule(library string) string {
	switch b := f.Top.Variables[library]; {
	case b == nil:
		return f.AddImport(Import{Module: library, Local: library})
	case f.alwaysImports(b, library):
		return library
	}
	return f.AddImport(Import{Module: library, Local: f.Fresh(library, "_")})
}

// alwaysImports reports whether a variable certainly holds an imported name, and if so keeps that import.
func (f *File) alwaysImports(b *resolve.Binding, dotted string) bool {
	first := b.Binders[0]
	if b.Import != dotted || !b.OnlyImported() || f.dropped[first.Node] || f.Parent(first.Parent) != syntax.Node(f.Tree) {
		return false
	}
	f.spelled[b] = true
	return true
}

// dropImports edits the statements that keep some of their names, and returns those that go.
func (f *File) dropImports() map[syntax.Node]bool {
	gone := map[syntax.Node]bool{}
	for _, n := range slices.Backward(f.Nodes()) {
		var goes bool
		switch n := n.(type) {
		case *syntax.Import:
			goes = f.dropAliases(n, n.Names)
		case *syntax.ImportFrom:
			goes = f.dropAliases(n, n.Names)
		case *syntax.Try:
			goes = allGone(slices.Concat(n.Body, n.Else, n.Finally), gone) &&
				!slices.ContainsFunc(n.Handlers, func(h *syntax.ExceptHandler) bool { return !allGone(h.Body, gone) })
		case *syntax.If:
			goes = syntax.LastName(n.Test) != "TYPE_CHECKING" && allGone(slices.Concat(n.Body, n.Else), gone)
		}
		if goes {
			gone[n] = true
		}
	}
	return gone
}

// dropAliases reports whether all of a statement's names are dropped. Otherwise it cuts out those that are.
func (f *File) dropAliases(statement syntax.Stmt, aliases []*syntax.Alias) bool {
	kept := len(aliases)
	for kept > 0 && f.dropped[aliases[kept-1]] {
		kept--
	}
	if kept == 0 {
		return true
	}
	file, tail := f.Tree.File, syntax.Span{Start: aliases[kept-1].End, End: aliases[len(aliases)-1].End}
	// Only in parentheses may a comma come last.
	if kept < len(aliases) && (tail.End == statement.Range().End || file.Line(tail.Start) == file.Line(tail.End)) {
		f.Replace(tail, "")
		aliases = aliases[:kept]
	}
	for _, alias := range aliases {
		if !f.dropped[alias] {
			continue
		}
		rest := strings.TrimLeft(file.Text[alias.End:], " \t")
		if after, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t\r\n\\"), ","); ok {
			rest = strings.TrimLeft(after, " \t")
		}
		span := syntax.Span{Start: alias.Start, End: len(file.Text) - len(rest)}
		start, startsLine := f.LineStart(span.Start)
		if end, endsLine := f.NextLine(span.End); startsLine && endsLine {
			span = syntax.Span{Start: start, End: end}
		}
		f.Replace(span, "")
	}
	return false
}

// libraryOf returns the top-level package that a statement imports, "." for a relative import, and "" for any other statement.
func libraryOf(statement syntax.Stmt) string {
	var dotted string
	switch n := statement.(type) {
	case *syntax.Import:
		dotted = n.Names[0].Name
	case *syntax.ImportFrom:
		if dotted = n.Module; n.Level > 0 {
			return "."
		}
	}
	top, _, _ := strings.Cut(dotted, ".")
	return top
}

func (f *File) importsOwn(statement syntax.Stmt) bool {
	library := libraryOf(statement)
	return library == "." || library != "" && f.Sections.IsOwn(library)
}

// leadingImports returns the docstring and imports that open the module, and the offset after them.
func (f *File) leadingImports(gone map[syntax.Node]bool) (statements []syntax.Stmt, end int) {
	for i, statement := range f.Tree.Body {
		_, hasDocstring := syntax.Docstring(f.Tree.Body[:1])
		next, endsLine := f.NextLine(statement.Range().End)
		if leads := libraryOf(statement) != "" || gone[statement] || i == 0 && hasDocstring; !leads || !endsLine {
			if i == 0 {
				end, _ = f.LineStart(syntax.Extent(statement).Start)
			}
			return statements, end
		}
		statements, end = append(statements, statement), next
	}
	return statements, len(f.Tree.File.Text)
}

// addImports puts the standard library's imports after those that are there, and the others where the first dropped one was.
func (f *File) addImports(gone map[syntax.Node]bool) {
	leading, end := f.leadingImports(gone)
	standardAt, othersAt, standardEnd := -1, end, "\n"
	for _, statement := range slices.Backward(leading) {
		library := libraryOf(statement)
		if f.Sections.IsStandard(library) {
			if standardAt < 0 {
				standardAt, _ = f.NextLine(statement.Range().End)
				standardEnd = ""
			}
		} else if gone[statement] || library != "" && othersAt == end {
			othersAt, _ = f.LineStart(statement.Range().Start)
		}
	}
	if standardAt < 0 {
		standardAt = othersAt
	}
	standard, others := f.importLines()
	if text := f.Tree.File.Text; standard+others+f.afterImports != "" && end == len(text) && strings.TrimRight(text, "\r\n") == text && text != "" {
		f.Insert(end, "\n")
	}
	if standard != "" {
		f.Insert(standardAt, standard+standardEnd)
	}
	if others != "" && f.importsOwnAt(othersAt, leading, gone) {
		others += "\n"
	}
	f.Insert(othersAt, others)
	f.Insert(end, f.afterImports)
}

// importsOwnAt reports whether the next line that stays after an offset imports one of the project's own modules.
func (f *File) importsOwnAt(offset int, leading []syntax.Stmt, gone map[syntax.Node]bool) bool {
	for _, statement := range leading {
		if start, _ := f.LineStart(statement.Range().Start); start == offset && gone[statement] {
			offset, _ = f.NextLine(statement.Range().End)
		} else if start == offset {
			return f.importsOwn(statement)
		}
	}
	return false
}

func (f *File) importLines() (standard, others string) {
	var own string
	place := func(library, line string) {
		switch top, _, _ := strings.Cut(library, "."); {
		case f.Sections.IsStandard(top):
			standard += line
		case f.Sections.IsOwn(top):
			own += line
		default:
			others += line
		}
	}
	rank := func(i Import) int { // isort puts names in capitals first
		if len(i.Name) > 1 && i.Name == strings.ToUpper(i.Name) {
			return 0
		}
		return 1
	}
	byName := func(a, b Import) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Local, b.Local))
	}
	byLibrary := map[string][]string{}
	for _, a := range slices.SortedFunc(slices.Values(f.added), byName) {
		if a.Name == "" {
			place(a.Module, "import "+renamed(a.Module, a.Local)+"\n")
		} else {
			byLibrary[a.Module] = append(byLibrary[a.Module], renamed(a.Name, a.Local))
		}
	}
	for _, library := range slices.Sorted(maps.Keys(byLibrary)) {
		line := "from " + library + " import " + strings.Join(byLibrary[library], ", ") + "\n"
		if len(line) > LineWidth {
			line = "from " + library + " import (\n    " + strings.Join(byLibrary[library], ",\n    ") + ",\n)\n"
		}
		place(library, line)
	}
	if own != "" && others != "" {
		others += "\n"
	}
	return standard, others + own
}

// IsPlainOpening reports whether an import is among those that open the file, and has no comment.
func (f *File) IsPlainOpening(statement syntax.Stmt) bool {
	leading, _ := f.leadingImports(nil)
	end, _ := f.NextLine(statement.Range().End)
	return slices.Contains(leading, statement) && !strings.Contains(f.Tree.File.Text[statement.Range().Start:end], "#")
}

// Reimport puts other imports in the place of a statement. If they are one for each of its names, from one module, its layout stays.
func (f *File) Reimport(statement *syntax.ImportFrom, imports []Import) {
	var modules, lines []string
	names := map[string][]string{}
	for _, i := range imports {
		if names[i.Module] == nil {
			modules = append(modules, i.Module)
		}
		names[i.Module] = append(names[i.Module], renamed(i.Name, i.Local))
	}
	if len(modules) == 1 && len(imports) == len(statement.Names) {
		f.Replace(statement.ModuleSpan, modules[0])
		for i, alias := range statement.Names {
			if name := names[modules[0]][i]; name != f.Source(alias) {
				f.Replace(alias.Span, name)
			}
		}
		return
	}
	for _, module := range modules {
		lines = append(lines, "from "+module+" import "+strings.Join(names[module], ", "))
	}
	separator := "; "
	if start, alone := f.LineStart(statement.Start); alone {
		separator = "\n" + f.Tree.File.Text[start:statement.Start]
	}
	text := strings.Join(lines, separator)
	for _, comment := range f.Tree.Comments {
		if statement.Contains(comment) && separator != "; " {
			text = f.Tree.File.Slice(comment) + separator + text
		}
	}
	f.Replace(statement.Span, text)
}

func renamed(name, local string) string { return strings.TrimSuffix(name+" as "+local, " as "+name) }

// Define adds a function below the opening imports, unless its name is taken, as it is by an earlier Define.
func (f *File) Define(name string, text func() string) {
	if f.Taken(name) {
		return
	}
	f.SetTaken(name, true)
	_, end := f.leadingImports(nil)
	rest := strings.ReplaceAll(f.Tree.File.Text[end:], "\r", "")
	blank := min(2, len(rest)-len(strings.TrimLeft(rest, "\n")))
	definition := text()
	if strings.HasSuffix(f.afterImports, "\n\n") { // an earlier definition has left its own blank lines
		f.afterImports = strings.TrimRight(f.afterImports, "\n") + "\n"
	}
	f.AfterImports("\n\n" + definition + strings.Repeat("\n", 2-blank))
}

// SpellAs is Spell under a local name of the caller's choice, for a name that functions often use for something else.
func (f *File) SpellAs(library, name, local string) string {
	imported := Import{library, name, local}
	if b := f.Top.Variables[local]; slices.Contains(f.added, imported) || b != nil && f.alwaysImports(b, library+"."+name) {
		return local
	}
	imported.Local = f.Fresh(local, "_")
	return f.AddImport(imported)
}
