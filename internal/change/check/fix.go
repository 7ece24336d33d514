package check

import (
	"maps"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/hardcoded"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
	"dagwright/internal/source"
)

// A Fix is a change that removes a finding.
type Fix struct {
	Title string `json:"title"`
	// Safe is set if it keeps the meaning. Any other fix guesses what was meant.
	Safe bool `json:"safe"`
	// Edits are in order within each file, do not overlap, and all refer to the text as it is now.
	Edits []Edit `json:"edits"`
}

// An Edit replaces a range of a file. Columns count characters, and the end is just past the range.
type Edit struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
	Text      string `json:"text"`
}

// A fix is held as a function, so that it can be shown alone and also made with others, whose imports it then shares.
type fix struct {
	title string
	safe  bool
	// reshapes says that tasks or edges are meant to change.
	reshapes bool
	edit     func(*editor)
}

// fix attaches a change that keeps the meaning. edit may be called many times, and later.
func (f *found) fix(title string, edit func(*editor)) {
	f.fixes = append(f.fixes, fix{title: title, safe: true, edit: edit})
}

// suggest attaches a change that is probably what was meant. It is made only on request, and may change the graph.
func (f *found) suggest(title string, edit func(*editor)) {
	f.fixes = append(f.fixes, fix{title: title, reshapes: true, edit: edit})
}

// An editor gathers the changes of some fixes, by each file's path in the result.
type editor struct {
	pass    *pass
	modules map[string]*rewrite.File
	texts   map[string][]rewrite.Edit
}

func (p *pass) newEditor() *editor {
	return &editor{p, map[string]*rewrite.File{}, map[string][]rewrite.Edit{}}
}

// python returns a Python file that parses, for editing.
func (e *editor) python(file string) *rewrite.File {
	if e.modules[file] == nil {
		importer := e.pass.Repo.Importer(e.pass.Repo.Name(file))
		isOwn := func(top string) bool {
			_, found := e.pass.Repo.FindModule(top, importer)
			return found && top != "airflow"
		}
		e.modules[file] = rewrite.New(e.pass.tree(file), rewrite.Sections{IsStandard: repo.IsStandard, IsOwn: isOwn})
	}
	return e.modules[file]
}

// replace puts text in place of a span of any file.
func (e *editor) replace(file string, span source.Span, text string) {
	if e.pass.tree(file) != nil {
		e.python(file).Replace(span, text)
	} else {
		e.texts[file] = append(e.texts[file], rewrite.Edit{Span: span, Text: text})
	}
}

func (e *editor) files() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(e.modules)), maps.Keys(e.texts))))
}

// edits returns a file's text, and all that was done to it.
func (e *editor) edits(file string) (*source.File, []rewrite.Edit) {
	if module := e.modules[file]; module != nil {
		return module.Tree.File, module.AllEdits()
	}
	return e.pass.sourceOf(file), e.texts[file]
}

// tree returns a Python file that parses, whether or not it was evaluated, or nil.
func (p *pass) tree(file string) *syntax.Module {
	if module := p.Module(file); module != nil || !isPython(file) {
		return module
	}
	module, _ := p.Repo.Parse(p.Repo.Name(file)) // syntax-error tells of the fault
	return module
}

// keywordAt returns the keyword of a name in the call at a place, if it is written there, or nil.
func (p *pass) keywordAt(call dag.Place, name string) *syntax.Keyword {
	tree := p.tree(call.File)
	if tree == nil {
		return nil
	}
	if n, ok := resolve.Of(tree).NodeAt(source.Span{Start: call.Start, End: call.End}).(*syntax.Call); ok {
		if i := slices.IndexFunc(n.Keywords, func(k *syntax.Keyword) bool { return k.Name == name }); i >= 0 {
			return n.Keywords[i]
		}
	}
	return nil
}

func whole(file *source.File) source.Span { return source.Span{End: len(file.Text)} }

// describeFixes leaves out a fix that would show a secret, since with that masked it would be wrong.
func (p *pass) describeFixes(f *found) (fixes []Fix) {
	for _, x := range f.fixes {
		e, described, showable := p.newEditor(), Fix{Title: p.masker().Text(x.title), Safe: x.safe}, true
		x.edit(e)
		for _, name := range e.files() {
			file, edits := e.edits(name)
			edits, err := rewrite.Settle(file, whole(file), edits)
			showable = showable && err == nil
			for _, edit := range edits {
				from, to := file.Position(edit.Start), file.Position(edit.End)
				described.Edits = append(described.Edits, Edit{name, from.Line, from.Column, to.Line, to.Column, edit.Text})
				showable = showable && p.masker().Text(edit.Text) == edit.Text
			}
		}
		if showable && len(described.Edits) > 0 {
			fixes = append(fixes, described)
		}
	}
	return fixes
}

// withoutSecrets returns a file's text as a diff may show it.
func withoutSecrets(masker *redact.Masker, name string, data []byte) string {
	text := string(data)
	if tree, err := syntax.ParseBytes(name, data); err == nil && isPython(name) {
		var edits []rewrite.Edit
		for _, secret := range hardcoded.Find(tree) {
			edits = append(edits, rewrite.Edit{Span: secret.Span, Text: redact.Mask, Overwrites: true})
		}
		text, _ = rewrite.Apply(tree.File, whole(tree.File), edits) // with a conflict, nothing is shown
	}
	return masker.Text(text)
}
