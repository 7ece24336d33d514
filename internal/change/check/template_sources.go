package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/source"
	"dagwright/internal/taskcode"
)

// A templateSource is Jinja where it is written, and so can be edited: a string in Python, or a whole file.
type templateSource struct {
	*jinja.Template
	site
	text string
	file *source.File
	// literal is nil for a file.
	literal *rewrite.Literal
	// owners are the tasks that are known to render it, and rendered what each of them got.
	owners   []task
	rendered []*jinja.Template
	dags     []*dag.DAG
	old      bool
}

// A rendering is a text that tasks render, or that a file holds for them.
type rendering struct {
	taskcode.Template
	owners []task
}

// span returns where a part of the text is written.
func (s *templateSource) span(start, end int) source.Span {
	if s.literal == nil {
		return source.Span{Start: start, End: end}
	}
	return s.literal.Source(source.Span{Start: start, End: end})
}

func (s *templateSource) at(start, end int) site {
	at, span := s.site, s.span(start, end)
	position := s.file.Position(span.Start)
	at.Place = dag.Place{File: s.File, Line: position.Line, Column: position.Column, Start: span.Start, End: span.End}
	return at
}

func (s *templateSource) quote(at int) string {
	if s.literal != nil {
		return s.literal.Quote(at)
	}
	// In YAML, a string in single quotation marks cannot hold one.
	if line := s.file.LineText(s.file.Line(at)); strings.HasSuffix(line, "'") && strings.Contains(line, ": '") {
		return `"`
	}
	return "'"
}

func (s *templateSource) replace(e *editor, x *jinja.Expr, text string) {
	e.replace(s.File, s.span(x.Start, x.End), strings.ReplaceAll(text, `"`, s.quote(x.Start)))
}

// wrap puts text around an expression.
func (s *templateSource) wrap(e *editor, x *jinja.Expr, before, after string) {
	span := s.span(x.Start, x.End)
	e.replace(s.File, source.Span{Start: span.Start, End: span.Start}, strings.ReplaceAll(before, `"`, s.quote(x.Start)))
	e.replace(s.File, source.Span{Start: span.End, End: span.End}, strings.ReplaceAll(after, `"`, s.quote(x.End-1)))
}

// walk visits each expression with the one that holds it, which is nil for the whole of a tag.
func (s *templateSource) walk(visit func(x, parent *jinja.Expr)) {
	var descend func(x, parent *jinja.Expr)
	descend = func(x, parent *jinja.Expr) {
		if x == nil {
			return
		}
		visit(x, parent)
		descend(x.Of, x)
		for _, arg := range x.Args {
			descend(arg, x)
		}
	}
	for _, x := range s.All {
		descend(x, nil)
	}
}

func (c *crossing) findTemplates() (sources []*templateSource) {
	inline := map[string][]*rendering{} // by DAG file
	files := map[string]*templateSource{}
	unrendered := map[dag.Place]bool{}
	for t := range c.tasks() {
		for _, template := range t.Templates() {
			name, _ := c.Repo.FindTemplate(t.DAG, template.File)
			switch known := inline[t.DAG.File]; {
			case template.File != "" && name != "":
				sources = c.addTemplateFile(sources, files, c.Repo.Display(name), t, template.Template)
			case template.File != "":
				if !template.Missing && c.upgrading.Presumed && c.others[path.Base(template.File)] == nil {
					c.skip(c.siteOf(t), "the template %s was not found, so it may use what Airflow 3 has removed", template.File)
				}
			case len(known) > 0 && known[len(known)-1].Text == template.Text:
				known[len(known)-1].owners = append(known[len(known)-1].owners, t)
			default:
				inline[t.DAG.File] = append(known, &rendering{Template: template, owners: []task{t}})
			}
		}
		for _, field := range t.Fields() {
			if a := t.Arguments.Get(field.Name); a != nil && !field.Rendered && field.Sure && !field.Own && field.Name != "map_index_template" {
				unrendered[a.Written] = true
			}
		}
	}
	for _, f := range c.files {
		if f.mentions("{{", "{%") {
			sources = append(sources, c.templatesIn(f, inline, unrendered)...)
		}
	}
	return c.addNamedFiles(c.addDataFiles(sources, files, inline), files)
}

// addNamedFiles adds the templates that an old file names and no known task is seen to render: those of
// code that was not run, and those that a task reads and renders with its context.
func (c *crossing) addNamedFiles(sources []*templateSource, files map[string]*templateSource) []*templateSource {
	for _, f := range c.files {
		if isView := f.dags == nil && f.mentions("flask"); !f.old || f.readings == nil || len(c.others) == 0 || isView {
			continue
		}
		each(f.tree, func(literal *syntax.Constant) {
			for _, name := range c.others[path.Base(literal.Str)] {
				isData := slices.ContainsFunc(f.readings, func(r *reader.Reading) bool { return slices.Contains(r.Files, name) })
				isMeant := strings.HasSuffix("/"+name, path.Clean("/"+literal.Str)) || len(c.others[path.Base(name)]) == 1
				if isData || !isMeant || files[name] != nil || !c.mayRender(f, pathAround(f, literal), false, nil) {
					continue
				}
				if file := c.sourceOf(name); file != nil && jinja.HasTags(file.Text) {
					s := &templateSource{Template: skim(file.Text), site: f.site, text: file.Text, file: file, dags: f.dags, old: true}
					s.File, files[name], sources = name, s, append(sources, s)
				}
			}
		})
	}
	return sources
}

// pathAround returns the whole of what is assigned, if a string is part of that and no keyword's value. Else it is the string.
func pathAround(f *pyFile, literal syntax.Expr) syntax.Expr {
	assign, isAssigned := resolve.Enclosing[*syntax.Assign](f.names(), literal)
	if _, isArgument := resolve.Enclosing[*syntax.Keyword](f.names(), literal); isAssigned && !isArgument {
		return assign.Value
	}
	return literal
}

func (c *crossing) addTemplateFile(sources []*templateSource, files map[string]*templateSource, name string, t task, rendered *jinja.Template) []*templateSource {
	s := files[name]
	if s == nil {
		file := c.sourceOf(name)
		if file == nil || isPython(name) {
			return sources
		}
		s = &templateSource{Template: skim(file.Text), site: reachedFrom(t, dag.Place{File: name}), text: file.Text, file: file}
		files[name], sources = s, append(sources, s)
	}
	s.owners, s.rendered = append(s.owners, t), append(s.rendered, rendered)
	s.dags, s.old = append(s.dags, t.DAG), s.old || c.isOld(t.DAG)
	return sources
}

// addDataFiles adds the files that a DAG file reads while it is parsed, and that hold a tag which one of its tasks renders.
func (c *crossing) addDataFiles(sources []*templateSource, files map[string]*templateSource, inline map[string][]*rendering) []*templateSource {
	for _, reading := range c.Readings {
		for _, name := range reading.Files {
			file := c.sourceOf(name)
			if file == nil || !jinja.HasTags(file.Text) {
				continue
			}
			for _, r := range inline[reading.File] {
				if slices.ContainsFunc(skim(r.Text).Tags, func(tag jinja.Tag) bool { return strings.Contains(file.Text, r.Text[tag.Start:tag.End]) }) {
					for _, t := range r.owners {
						sources = c.addTemplateFile(sources, files, name, t, nil)
					}
				}
			}
		}
	}
	return sources
}

func skim(text string) *jinja.Template {
	if template, err := jinja.Parse(text); err == nil {
		return template
	}
	return jinja.Skim(text)
}

// templatesIn finds the strings of a file that Airflow renders, or in an old file may render under other settings.
func (c *crossing) templatesIn(f *pyFile, inline map[string][]*rendering, unrendered map[dag.Place]bool) (sources []*templateSource) {
	syntax.Walk(f.tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		e, isExpression := n.(syntax.Expr)
		if !isExpression || !isText(e) {
			return true
		}
		parent := ancestors[len(ancestors)-1]
		if !jinja.HasTags(f.text(e)) || isProse(parent) {
			return true
		}
		isFormatted := syntax.LastName(parent) == "format" || strings.Contains(f.text(e), "{{{{") && !strings.ContainsAny(f.text(e)[:1], "fF")
		literal := rewrite.LiteralOf(f.tree, e, isFormatted)
		s := &templateSource{Template: skim(literal.Text), site: f.site, text: literal.Text, file: f.tree.File, literal: literal}
		pieces := fixedWords(literal.Text)
		for _, reading := range f.readings {
			for _, r := range inline[reading.File] {
				if !slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(r.Text, piece) }) {
					for _, t := range r.owners {
						s.owners, s.rendered = append(s.owners, t), append(s.rendered, r.Template.Template)
					}
				}
			}
		}
		s.dags, s.old = c.dagsOf(s.owners, f)
		if len(s.All) > 0 && (s.owners != nil || s.old) && c.mayRender(f, e, s.owners != nil, unrendered) {
			sources = append(sources, s)
		}
		_, isSum := e.(*syntax.BinOp)
		return !isSum || len(s.All) == 0
	})
	return sources
}

// isText reports whether an expression is a string, or a sum of strings and other things.
func isText(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Constant:
		return e.Kind == syntax.Str
	case *syntax.JoinedStr:
		return true
	case *syntax.BinOp:
		return e.Op == syntax.Add && (isText(e.Left) || isText(e.Right))
	}
	return false
}

// isProse reports whether the string that a node holds is documentation, or only a piece of an f-string.
func isProse(parent syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.ExprStmt, *syntax.JoinedStr:
		return true
	case *syntax.Keyword:
		return strings.HasPrefix(parent.Name+"_", "doc_") || parent.Name == "description"
	case *syntax.Assign:
		return strings.HasPrefix(syntax.LastName(parent.Targets[0])+"_", "doc_")
	}
	return false
}

var filledIn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(rewrite.Hole + `|\r|\n|%\(?\w*\)?[sd%]|\\.|\s{2,}`)
})

// fixedWords returns the parts of a string that stay as they are when it is indented or filled in.
func fixedWords(text string) (pieces []string) {
	for _, piece := range filledIn().Split(text, -1) {
		pieces = append(pieces, strings.Fields(piece)...)
	}
	return pieces
}

// mayRender tells Airflow's templates from those that the user's code renders with names of its own, and from text that nobody renders.
func (c *crossing) mayRender(f *pyFile, e syntax.Expr, isMatched bool, unrendered map[dag.Place]bool) bool {
	for place := range unrendered {
		if place.File == f.File && place.Start <= e.Range().Start && e.Range().End <= place.End {
			return false
		}
	}
	uses := []syntax.Node{e}
	if assign, ok := f.names().Parent(e).(*syntax.Assign); ok {
		if variable := f.names().Binding(assign.Targets[0]); variable != nil && len(variable.Uses) > 0 {
			uses = nil
			for _, use := range variable.Uses {
				uses = append(uses, use)
			}
		}
	}
	return slices.ContainsFunc(uses, func(use syntax.Node) bool {
		call, _ := f.names().Parent(use).(*syntax.Call)
		isOwn := call != nil && slices.Contains([]string{"Template", "from_string"}, syntax.LastName(call.Func))
		def, inFunction := resolve.Enclosing[*syntax.FunctionDef](f.names(), use)
		if !inFunction || c.flow().Runners(f.tree, use) == nil {
			return !isOwn && (isMatched || f.readings != nil)
		}
		// What a task makes as it runs is rendered if that is a command, or if the task hands over its context.
		isCommand := slices.ContainsFunc(def.Decorators, func(d syntax.Expr) bool { return strings.Contains(f.text(d), "task.bash") })
		return isCommand || slices.ContainsFunc(c.flow().Uses, func(u *taskcode.Use) bool {
			handed, _ := resolve.Enclosing[*syntax.Call](f.names(), u.Node)
			return u.Path == "" && u.Tree == f.tree && def.Contains(u.Node.Range()) && isWhole(f, u.Node) &&
				handed != nil && strings.HasPrefix(syntax.LastName(handed.Func), "render")
		})
	})
}

// isWhole reports whether an expression is itself an argument.
func isWhole(f *pyFile, n syntax.Node) bool {
	switch f.names().Parent(n).(type) {
	case *syntax.Call, *syntax.Keyword:
		return true
	}
	return false
}
