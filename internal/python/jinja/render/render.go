// Package render renders Jinja templates on the evaluator, as a sandboxed Jinja 3 with StrictUndefined does.
//
// A template is Python under another syntax: it calls the methods of dates and strings, and the user's own
// macros. So it runs on the evaluator's values and keeps their doubts, which no Jinja library for Go could do.
// A tag or block that cannot be worked out stays in the text as it was written, and is listed.
package render

import (
	_ "embed"
	"errors"
	"slices"
	"strings"
	"unicode"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/syntax"
)

//go:embed filters.py
var filters []byte

// An Environment is what templates share. It belongs to one goroutine, with its interpreter.
type Environment struct {
	// Globals are seen by imported templates too, and Filters come before Jinja's own. Both are mappings, or nil.
	Globals, Filters eval.Value
	// Load returns the text of a template file. Its error is ErrMissing if there is surely none.
	Load func(name string) (string, error)
	// Lenient says that an undefined value may be no error, so that its use is only not known.
	Lenient bool
	// Wary leaves a tag that rests on an assumption as a gap.
	Wary bool

	in       *eval.Interp
	builtins *eval.Module
}

// ErrMissing is Jinja's TemplateNotFound.
var ErrMissing = errors.New("there is no such file")

// NewEnvironment returns one whose templates run on an interpreter that is not running.
func NewEnvironment(in *eval.Interp) (*Environment, error) {
	builtins, err := Module(in, "jinja_filters", filters)
	return &Environment{in: in, builtins: builtins}, err
}

// Module evaluates Python source of our own.
func Module(in *eval.Interp, name string, source []byte) (*eval.Module, error) {
	tree, err := syntax.ParseBytes("<"+name+">", source)
	if err != nil {
		return nil, err
	}
	module, stopped := in.Run("dagwright_"+name, tree)
	if stopped != nil {
		return nil, stopped
	}
	return module, nil
}

// A Result is a rendered template.
type Result struct {
	Text string
	// Gaps are the parts of Text that are left as they were written.
	Gaps []Gap
	// Assumptions are what the rest depends on.
	Assumptions []string
}

// A Gap is a tag, or the first of a block, and what it depends on.
type Gap struct {
	Tag    string `json:"tag,omitempty"`
	Reason string `json:"depends_on"`
}

// Render renders a template. The context gives the value of a name, or nil. The error is one that Jinja would raise too.
func (env *Environment) Render(source string, context func(name string) eval.Value) (Result, error) {
	r := &renderer{Environment: env, out: new(output)}
	r.globals = &scope{lookUp: r.global}
	stopped := env.in.Try(func() { r.template(source, &scope{outer: &scope{outer: r.globals, lookUp: context}}) })
	switch {
	case stopped == nil:
		return Result{Text: string(r.out.text), Gaps: r.out.gaps, Assumptions: r.assumptions}, nil
	case stopped.Exception == nil || stopped.Assumed != nil || r.hadGap:
		return Result{Text: source, Gaps: []Gap{{Reason: "code that may fail: " + stopped.Message}}}, nil
	}
	return Result{}, errors.New(strings.TrimPrefix(stopped.Message, jinjaError+": "))
}

// jinjaError stands for Jinja's own exceptions, whose names lead the message.
const jinjaError = "RuntimeError"

type renderer struct {
	*Environment
	globals     *scope
	out         *output
	assumptions []string
	hadGap      bool // a block was passed over, which may have changed anything that it could reach
}

type output struct {
	text []byte
	gaps []Gap
}

// A scope holds the names of a template, a loop's pass, a macro's call or a with block.
type scope struct {
	outer  *scope
	names  map[string]eval.Value
	lookUp func(name string) eval.Value
}

func (s *scope) get(name string) eval.Value {
	for ; s != nil; s = s.outer {
		v := s.names[name]
		if v == nil && s.lookUp != nil {
			v = s.lookUp(name)
		}
		if v != nil {
			return v
		}
	}
	return nil
}

func (s *scope) set(name string, v eval.Value) {
	if s.names == nil {
		s.names = map[string]eval.Value{}
	}
	s.names[name] = v
}

func (r *renderer) global(name string) eval.Value {
	if v := r.entry(r.Globals, name); v != nil {
		return v
	}
	return r.entry(r.builtins.Globals.Lookup("GLOBALS"), name)
}

// entry looks into a mapping that may be nil or None, and gives nil if the name is not there.
func (r *renderer) entry(mapping eval.Value, name string) eval.Value {
	if !r.in.Given(mapping) || !r.in.Contains(mapping, eval.Str(name)) {
		return nil
	}
	return r.in.Item(mapping, eval.Str(name))
}

// attempt runs code that may give up. It returns a value without its mark, or else why there is none.
func (r *renderer) attempt(work func() eval.Value) (eval.Value, *eval.Unknown) {
	v := r.in.Call(eval.Func("a template", func(*eval.Interp, *eval.Args) eval.Value { return work() }))
	if unknown, ok := v.(*eval.Unknown); ok {
		return nil, unknown
	}
	if mark := eval.OriginOf(v); mark != nil && r.Wary {
		return nil, r.in.Unknown("whether %s", mark.Reason)
	} else if mark != nil && !slices.Contains(r.assumptions, mark.Reason) {
		r.assumptions = append(r.assumptions, mark.Reason)
	}
	return eval.Plain(v), nil
}

func (r *renderer) giveUp(format string, args ...any) eval.Value {
	r.in.GiveUp(r.in.Unknown(format, args...))
	return nil
}

// A page is a template with its text.
type page struct {
	source string
	tags   []jinja.Tag
}

func (r *renderer) template(source string, names *scope) {
	source = strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n")
	parsed, err := jinja.Parse(source)
	if err != nil {
		r.in.Raise(jinjaError, "TemplateSyntaxError: %v", err)
	}
	if parsed.Partial || slices.ContainsFunc(parsed.Tags, func(t jinja.Tag) bool { return t.Name == "extends" }) {
		r.write(source)
		r.out.gaps = append(r.out.gaps, Gap{Reason: "inheritance or deep nesting, which are not rendered"})
		return
	}
	r.in.Nested(func() { r.between(page{source, parsed.Tags}, -1, len(parsed.Tags), names) })
}

// textAfter returns what stands between a tag and the next, less the white space that they trim.
func (p page) textAfter(i int) string {
	start, end := 0, len(p.source)
	if i >= 0 {
		start = p.tags[i].End
	}
	if i+1 < len(p.tags) {
		end = p.tags[i+1].Start
	}
	text := p.source[start:end]
	if i >= 0 && p.source[start-len("-}}")] == '-' {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if end+len("{{") < len(p.source) && p.source[end+len("{{")] == '-' {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func opensBlock(t jinja.Tag) bool {
	return slices.Contains([]string{"if", "for", "with", "macro", "call", "filter", "autoescape", "block", "raw"}, t.Name) ||
		slices.Contains(t.Options, "block")
}

// parts returns the tag at i and, if it opens a block, the block's elif, else and end tags.
func (p page) parts(i int) []int {
	parts := []int{i}
	for depth := 0; opensBlock(p.tags[parts[0]]) && i < len(p.tags); i++ {
		switch name := p.tags[i].Name; {
		case opensBlock(p.tags[i]):
			depth++
		case strings.HasPrefix(name, "end"):
			if depth--; depth == 0 {
				return append(parts, i)
			}
		case depth == 1 && (name == "elif" || name == "else"):
			parts = append(parts, i)
		}
	}
	return parts
}

// between renders what stands after the tag at from and before the tag at to.
func (r *renderer) between(p page, from, to int, names *scope) {
	for i := from; ; {
		r.write(p.textAfter(i))
		if i++; i >= to {
			return
		}
		parts := p.parts(i)
		r.in.Work(parts[len(parts)-1] - i + 1)
		before := *r.out
		if _, why := r.attempt(func() eval.Value { r.statement(p, parts, names); return nil }); why != nil {
			*r.out = before
			r.leave(p, parts, names, why)
		}
		i = parts[len(parts)-1]
	}
}

func (r *renderer) write(text string) {
	r.in.Spend(len(text))
	r.out.text = append(r.out.text, text...)
}

// leave copies a tag or block that cannot be worked out, and doubts all that it may have set or changed.
func (r *renderer) leave(p page, parts []int, names *scope, why *eval.Unknown) {
	first, last := parts[0], parts[len(parts)-1]
	r.write(p.source[p.tags[first].Start:p.tags[last].End])
	if gap := (Gap{p.source[p.tags[first].Start:p.tags[first].End], why.Origin.Reason}); !slices.Contains(r.out.gaps, gap) {
		r.out.gaps = append(r.out.gaps, gap)
	}
	for _, tag := range p.tags[first : last+1] {
		r.hadGap = r.hadGap || tag.Name != "{{"
		for _, bind := range tag.Binds {
			if slices.Contains(tag.Options, "attribute") {
				r.in.Forget(names.get(bind.Names[0]), why.Origin)
			} else if !slices.Contains([]string{"for", "with"}, p.tags[first].Name) {
				for _, name := range bind.Names {
					names.set(name, why)
				}
			}
		}
		for _, e := range tag.Exprs {
			e.Walk(func(e *jinja.Expr) {
				if e.Kind == jinja.Call && e.Of.Kind == jinja.Member && e.Of.Of.Kind == jinja.Name && !e.Of.Of.Free {
					r.in.Forget(names.get(e.Of.Of.Text), why.Origin)
				}
			})
		}
	}
}

// captured returns what some tags would write. It gives up if any part of that is not known.
func (r *renderer) captured(write func()) eval.Value {
	outer := r.out
	r.out = new(output)
	defer func() { r.out = outer }()
	if write(); len(r.out.gaps) > 0 {
		return r.giveUp("%s", r.out.gaps[0].Reason)
	}
	return eval.Str(r.out.text)
}

func (r *renderer) load(name string) (string, bool) {
	text, err := r.Load(name)
	if err != nil && !errors.Is(err, ErrMissing) {
		r.giveUp("the file %s: %v", name, err)
	}
	return text, err == nil
}
