package convert

import (
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// tidy reads the result, to check it, to remove the settings and imports that only the declarations used, and to space what has moved.
func (f *plainFile) tidy() (whyNot string) {
	wasUsed, wasBound := map[string]bool{}, map[string]bool{}
	for _, use := range f.Uses {
		wasBound[use.ID] = (wasBound[use.ID] || !wasUsed[use.ID]) && f.Binding(use) != nil
		wasUsed[use.ID] = true
	}
	for _, added := range f.Added() {
		wasUsed[added.Local] = true
	}
	for more := true; more; more = f.dropUnused(wasUsed) {
		if err := f.reread(); err != nil {
			return "its source cannot be rearranged: " + err.Error()
		}
	}
	for _, use := range f.Uses {
		if wasBound[use.ID] && f.Binding(use) == nil {
			return fmt.Sprintf("%s would be out of reach where the flow needs it", use.ID)
		}
	}
	f.space()
	return ""
}

// reread starts again from the text as edited.
func (f *plainFile) reread() error {
	text, err := f.render()
	if err != nil {
		return err
	}
	tree, err := syntax.ParseBytes(f.Tree.File.Path, []byte(text))
	if err == nil {
		f.File, f.standIns = rewrite.New(tree, f.Sections), nil
	}
	return err
}

func (f *plainFile) dropUnused(wasUsed map[string]bool) (dropped bool) {
	for name, b := range f.Top.Variables {
		if len(b.Uses) > 0 || !wasUsed[name] || len(b.Binders) > 1 && !b.OnlyImported() {
			continue
		}
		for _, by := range b.Binders {
			if f.Parent(by.Parent) != syntax.Node(f.Tree) {
				continue
			} else if alias, ok := by.Node.(*syntax.Alias); ok {
				dropped = f.DropImport(alias) || dropped
				f.foreign = slices.DeleteFunc(slices.Clone(f.foreign), func(dotted string) bool { return dotted == b.Import && !f.importsElsewhere(dotted, name) })
			} else if assign, ok := by.Parent.(*syntax.Assign); ok && len(assign.Targets) == 1 {
				f.removeWithComments(assign)
				dropped = true
			}
		}
	}
	return dropped
}

// importsElsewhere reports whether a dotted name is imported by more than the top-level variable of this name.
func (f *plainFile) importsElsewhere(dotted, name string) bool {
	return slices.ContainsFunc(f.Nodes(), func(n syntax.Node) bool {
		_, isImport := n.(*syntax.Alias)
		return isImport && f.Binding(n) != nil && f.Binding(n).Import == dotted && f.Binding(n) != f.Top.Variables[name]
	})
}

// removeWithComments removes a top-level statement, and the comments right above it.
func (f *plainFile) removeWithComments(statement syntax.Stmt) {
	start, startsLine := f.LineStart(statement.Range().Start)
	end, endsLine := f.NextLine(statement.Range().End)
	if !startsLine || !endsLine {
		f.Remove(statement)
		return
	}
	for _, comment := range slices.Backward(f.Tree.Comments) {
		above, isAlone := f.LineStart(comment.Start)
		if below, _ := f.NextLine(comment.End); below == start && isAlone && above > 0 {
			start = above
		}
	}
	f.Overwrite(syntax.Span{Start: start, End: end}, "")
}

// space leaves two blank lines around each top-level definition. Elsewhere it leaves at most two, or one within a block.
func (f *plainFile) space() {
	text, apart := f.Tree.File.Text, map[int]bool{}
	for i, statement := range f.Tree.Body[1:] {
		if end, isAlone := f.NextLine(f.Tree.Body[i].Range().End); isAlone && (isDefinition(statement) || isDefinition(f.Tree.Body[i])) {
			apart[end] = true
		}
	}
	for at := 0; at < len(text); at, _ = f.NextLine(at) {
		rest := strings.TrimLeft(text[at:], " \t\r\n")
		next, _ := f.LineStart(len(text) - len(rest))
		blank, most := strings.Count(text[at:next], "\n"), 2
		if rest == "" || blank == 0 && !apart[at] {
			continue
		} else if next+len(rest) < len(text) { // it is indented
			most = 1
		}
		if _, inText := f.NodeAt(syntax.Span{Start: at, End: at + 1}).(syntax.Expr); (!inText || blank == 0) && (blank > most || apart[at] && most == 2) {
			f.Replace(syntax.Span{Start: at, End: next}, strings.Repeat("\n", most))
		}
		at = next
	}
}

func isDefinition(statement syntax.Stmt) bool {
	switch statement.(type) {
	case *syntax.FunctionDef, *syntax.ClassDef:
		return true
	}
	return false
}
