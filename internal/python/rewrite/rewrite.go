// Package rewrite edits Python source. What no edit touches stays as it was saved: comments, blank lines,
// line ends and encoding.
//
// Edits are spans of the original text, so they can be given in any order. The same edit twice is one edit.
// Two that overlap are a *Conflict, unless one was given as an overwrite or a removal and holds the other.
package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

// An Edit replaces a span of the source. Its text has "\n" for line ends, whatever the file uses.
type Edit struct {
	syntax.Span
	Text string
	// Overwrites says that other edits within the span no longer matter.
	Overwrites bool
}

// A Conflict is two edits that cannot both be made.
type Conflict struct {
	Path          string
	Line          int
	First, Second Edit
}

// Error leaves out the edits' text, which may hold a secret.
func (c *Conflict) Error() string { return fmt.Sprintf("%s:%d: two edits overlap", c.Path, c.Line) }

// Apply returns a span of a file with the edits made that lie within it. Its error is a *Conflict.
func Apply(file *source.File, span syntax.Span, edits []Edit) (string, error) {
	edits, err := Settle(file, span, edits)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.Grow(span.End - span.Start + 1024)
	at := span.Start
	for _, e := range edits {
		out.WriteString(file.Text[at:e.Start])
		out.WriteString(e.Text)
		at = e.End
	}
	out.WriteString(file.Text[at:span.End])
	return out.String(), nil
}

// Settle returns the edits within a span that take effect, in order and with the file's line ends. Its error is a *Conflict.
func Settle(file *source.File, span syntax.Span, edits []Edit) (settled []Edit, err error) {
	seen := make(map[Edit]bool, len(edits))
	edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool {
		again := seen[e]
		seen[e] = true
		return again || !span.Contains(e.Span)
	})
	slices.SortStableFunc(edits, inOrder)
	newline, last := file.Newline(), Edit{Span: syntax.Span{End: span.Start}}
	for _, e := range edits {
		switch {
		case e.Start >= last.End:
			settled, last = append(settled, Edit{Span: e.Span, Text: withNewlines(e.Text, newline)}), e
		case !last.supersedes(e):
			return nil, &Conflict{file.Path, file.Line(e.Start), last, e}
		}
	}
	return settled, nil
}

// inOrder puts first, of the edits that start together, the insertions and then the one that holds the others.
func inOrder(a, b Edit) int {
	rank := func(e Edit) int {
		if e.Overwrites {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(min(a.End-a.Start, 1), min(b.End-b.Start, 1)), cmp.Compare(b.End, a.End), rank(a)-rank(b))
}

func (e Edit) supersedes(inner Edit) bool {
	isRival := inner.Overwrites && inner.Span == e.Span
	return e.Overwrites && e.Contains(inner.Span) && !isRival
}

func withNewlines(text, newline string) string {
	if newline == "\n" {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, newline, "\n"), "\n", newline)
}

// A File gathers the changes to one module.
type File struct {
	*resolve.Module
	// Sections says where added imports go.
	Sections Sections

	edits   []Edit
	removed []syntax.Stmt
	footer  string
	imports
	taken map[string]bool
}

// New returns a file with no changes yet.
func New(tree *syntax.Module, sections Sections) *File {
	f := &File{Module: resolve.Of(tree), Sections: sections, taken: map[string]bool{}}
	f.dropped, f.spelled = map[syntax.Node]bool{}, map[*resolve.Binding]bool{}
	for name := range f.Identifiers {
		f.taken[name] = true
	}
	return f
}

// Clone returns a file with the same changes, which further ones do not share.
func (f *File) Clone() *File {
	c := *f
	c.edits, c.removed, c.added = slices.Clone(f.edits), slices.Clone(f.removed), slices.Clone(f.added)
	c.taken, c.dropped, c.spelled = maps.Clone(f.taken), maps.Clone(f.dropped), maps.Clone(f.spelled)
	return &c
}

// Source returns a node's original text.
func (f *File) Source(n syntax.Node) string { return f.Tree.File.Slice(n.Range()) }

// Replace puts text in place of a span.
func (f *File) Replace(span syntax.Span, text string) {
	f.edits = append(f.edits, Edit{Span: span, Text: text})
}

// Overwrite is Replace for a span whose other edits no longer matter.
func (f *File) Overwrite(span syntax.Span, text string) {
	f.edits = append(f.edits, Edit{span, text, span.End > span.Start})
}

// Insert adds text at an offset, after what was inserted there before.
func (f *File) Insert(at int, text string) { f.Replace(syntax.Span{Start: at, End: at}, text) }

// Append adds text after the last line that is not blank.
func (f *File) Append(text string) { f.footer += text }

// Remove deletes a statement with its lines. It leaves "pass" where Python needs a statement.
func (f *File) Remove(statement syntax.Stmt) { f.removed = append(f.removed, statement) }

// Comment puts a comment of one line above the statement that holds a span, if that starts its line.
func (f *File) Comment(span syntax.Span, text string) {
	if statement, ok := resolve.Enclosing[syntax.Stmt](f.Module, f.NodeAt(span)); ok {
		at := syntax.Extent(statement).Start
		if start, alone := f.LineStart(at); alone {
			f.Insert(start, f.Tree.File.Text[start:at]+"# "+text+"\n")
		}
	}
}

// Edits returns the replacements and insertions so far.
func (f *File) Edits() []Edit { return f.edits }

// AllEdits is Edits with those that the changes to imports and the removals come to. It leaves out what was appended.
func (f *File) AllEdits() []Edit {
	final := *f // so that it can be asked again
	final.edits = slices.Clone(f.edits)
	gone := final.dropImports()
	final.addImports(gone)
	for _, statement := range f.removed {
		gone[statement] = true
	}
	final.removeStatements(gone)
	return slices.DeleteFunc(final.edits, func(e Edit) bool { return e.Start == e.End && e.Text == "" })
}

// Text returns the source with every change made. Its error is a *Conflict.
func (f *File) Text() (string, error) {
	file := f.Tree.File
	text, err := Apply(file, f.Tree.Span, f.AllEdits())
	if err != nil || f.footer == "" {
		return text, err
	}
	return strings.TrimRight(text, " \t\r\n") + withNewlines("\n"+f.footer, file.Newline()), nil
}

// Bytes is Text in the encoding that the file was saved in.
func (f *File) Bytes() ([]byte, error) {
	text, err := f.Text()
	if err != nil {
		return nil, err
	}
	return f.Tree.File.Encode(text)
}

func (f *File) removeStatements(gone map[syntax.Node]bool) {
	for n := range gone {
		statement, _ := n.(syntax.Stmt)
		span := syntax.Extent(statement)
		start, startsLine := f.LineStart(span.Start)
		end, endsLine := f.NextLine(span.End)
		block := f.Block(statement)
		if emptiesBlock := f.Parent(n) != syntax.Node(f.Tree) && block[0] == statement && allGone(block, gone); emptiesBlock || !startsLine || !endsLine {
			f.Overwrite(span, "pass")
		} else {
			f.Overwrite(syntax.Span{Start: start, End: end}, "")
		}
	}
}

func allGone(block []syntax.Stmt, gone map[syntax.Node]bool) bool {
	return !slices.ContainsFunc(block, func(s syntax.Stmt) bool { return !gone[s] })
}

// LineStart returns where the line that holds an offset starts, and whether only blanks lie between.
func (f *File) LineStart(offset int) (int, bool) {
	text := f.Tree.File.Text
	start := strings.LastIndexAny(text[:offset], "\r\n") + 1
	return start, strings.Trim(text[start:offset], " \t\f") == ""
}

// NextLine returns where the line after an offset starts, and whether only blanks or a comment lie between.
func (f *File) NextLine(offset int) (int, bool) {
	file := f.Tree.File
	end := file.LineSpan(file.Line(offset)).End
	rest := strings.TrimSpace(file.Text[min(offset, end):end])
	if strings.HasPrefix(file.Text[end:], "\r\n") {
		end++
	}
	return min(end+1, len(file.Text)), rest == "" || rest[0] == '#'
}

// Taken reports whether the module, or a change to it, uses an identifier in any scope.
func (f *File) Taken(name string) bool { return f.taken[name] }

// SetTaken reserves an identifier, or frees one whose uses are all edited away.
func (f *File) SetTaken(name string, taken bool) { f.taken[name] = taken }

// Fresh takes an identifier that is not in use: the name, else the name with a suffix, else that with a number.
func (f *File) Fresh(name, suffix string) string {
	if f.taken[name] {
		name += suffix
	}
	for n, stem := 2, name; f.taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	f.taken[name] = true
	return name
}
