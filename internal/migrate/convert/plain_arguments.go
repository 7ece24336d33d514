package convert

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// An argument is one that a task gives its function or its step.
type argument struct {
	name string // empty by position; "*" or "**" if it is unpacked
	// Its expr is nil if it is nothing but its one input.
	written
	inputs    []input
	templates []fString
	isMapped  bool
	// holdsObjects is set if it has one, such as a client, that may not get from the flow to a process.
	holdsObjects bool
	// isRendered is set if its templates are left to Jinja. endings are those of the names of files among them.
	isRendered bool
	endings    []string
}

// An input is something of the flow's that an argument needs: one of its variables, or a task's result.
type input struct {
	at       syntax.Span // where it is written, unless in a template
	variable string
	from     *site
	key      string // the entry of that result which is meant
	mayLack  bool   // the result is a plain dict
}

// An fString takes the place of a literal. It has one text more than it has values.
type fString struct {
	at     syntax.Span
	texts  []string
	values []input
}

// addArgument works out what an argument needs of the flow. field is the operator's, which says whether Airflow renders it.
func (p *plainFlow) addArgument(s *site, a *argument, field string, valueOf func(*dag.Task) dag.Value) (whyNot string) {
	s.arguments = append(s.arguments, a)
	results := 0
	syntax.Inspect(a.expr, func(n syntax.Node) bool {
		if from, key := p.siteOf(n); from != nil {
			in, ok := p.resultOf(from, map[bool]string{true: taskcode.ReturnKey, false: key}[key == ""])
			if !ok || !isWholeItem(p.Parent(n), n) || from.loop != nil && from.loop != s.loop {
				whyNot = "takes a result of " + from.ID + " that the flow cannot give it"
			}
			in.at, in.mayLack, results = n.Range(), false, results+1
			a.inputs = append(a.inputs, in)
			return false
		}
		if use, ok := n.(*syntax.Name); ok && p.isFlowVariable(s, use) {
			a.inputs = append(a.inputs, input{at: use.Span, variable: use.ID})
			if lambda, ok := resolve.Enclosing[*syntax.Lambda](p.Module, use); ok && lambda.Body.Range().Contains(use.Span) {
				whyNot = "has a lambda that sees the last value of " + use.ID
			}
			if _, isParameter := p.binding(use).Binders[0].Node.(*syntax.Arg); isParameter && !isWholeItem(p.Parent(n), n) {
				whyNot = "computes with the param " + use.ID + " while the DAG is declared"
			}
		}
		return true
	})
	var values []dag.Value
	for _, t := range s.copies {
		values = append(values, valueOf(t))
	}
	values[0].Walk(func(v dag.Value) bool {
		if v.Kind == dag.KindOutput {
			results--
		}
		a.holdsObjects = a.holdsObjects || v.Kind == dag.KindObject && bare(v.Text) != "DagParam" && v.Text != "range"
		return true
	})
	operator := p.c.result.Operator(s.Task)
	isRendered, _ := operator.Templated(field)
	switch isOnlyInput := len(a.inputs) == 1 && a.inputs[0].at == a.expr.Range() && (a.inputs[0].from != nil || p.hasParam(a.inputs[0].variable)); {
	case whyNot != "":
		return whyNot
	case results != 0 || !isRendered && slices.ContainsFunc(a.inputs, func(in input) bool { return in.from != nil }):
		return "takes a task's result in a way that cannot be followed"
	case isOnlyInput && (!a.isMapped || s.Decorator != ""):
		return ""
	case a.isMapped && s.Decorator == "" && isRendered && !isOnlyInput && !values[0].Known():
		return "is mapped over values that are not known"
	case isRendered && !isOnlyInput:
		return p.readTemplates(s, a, values, operator.TemplateExt)
	}
	return ""
}

// isWholeItem reports whether a value is an argument or stands in a display, which is where Airflow finds what it has to fill in.
func isWholeItem(parent, n syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.Keyword, *syntax.List, *syntax.Tuple, *syntax.Dict:
		return true
	case *syntax.Call:
		return parent.Func != n
	}
	return false
}

// isFlowVariable reports whether a name is set by the site's loop, or is a parameter of the @dag function.
func (p *plainFlow) isFlowVariable(s *site, use *syntax.Name) bool {
	b := p.binding(use)
	if b == nil || p.parts[b] || use.Ctx != syntax.Load {
		return false
	}
	if _, isParameter := b.Binders[0].Node.(*syntax.Arg); isParameter {
		return b.Scope.Node == syntax.Node(p.owner)
	}
	for _, by := range b.Binders {
		if at := by.Node.Range(); s.loop != nil && s.loop.node.Range().Contains(at) && !s.call.Contains(at) {
			return true
		}
	}
	return false
}

// startsAsText matches what Jinja's native mode cannot take for a Python literal.
var startsAsText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(/|[A-Za-z_]+[^A-Za-z_'"(]|[A-Za-z_]{6,})`) })

func (p *plainFlow) staysText(text string) bool {
	word := strings.TrimLeft(text, " \t\n")
	isConstant := strings.HasPrefix(word, "True") || strings.HasPrefix(word, "False") || strings.HasPrefix(word, "None")
	return equalsLiteral(setting(p.DAG, "render_template_as_native_obj"), "None") || !isConstant && startsAsText().MatchString(text+" ")
}

// readTemplates makes f-strings of an argument's templates if it can, and otherwise leaves them to Jinja.
func (p *plainFlow) readTemplates(s *site, a *argument, values []dag.Value, endings []string) (whyNot string) {
	literals := map[string][]syntax.Span{}
	syntax.Inspect(a.expr, func(n syntax.Node) bool {
		if c, ok := n.(*syntax.Constant); ok && c.Kind == syntax.Str && a.key == "" && !p.isEdited(c.Span) {
			literals[c.Str] = append(literals[c.Str], c.Span)
		}
		return isDisplay(n)
	})
	var texts []string // all that Jinja would see
	done := map[string]bool{}
	for _, value := range values {
		value.Walk(func(v dag.Value) bool {
			mayBeText := v.Kind == dag.KindString || v.Kind == dag.KindUnknown
			ending := slices.IndexFunc(endings, func(e string) bool { return strings.HasSuffix(v.Text, e) })
			// Jinja drops a last line end, which means nothing to a shell or a database.
			isChanged := jinja.HasTags(v.Text) || strings.Contains(v.Text, "\r") || !p.staysText(v.Text) ||
				strings.HasSuffix(v.Text, "\n") && a.name != "bash_command" && a.name != "sql"
			switch {
			case v.Kind == dag.KindObject && !v.Known() || v.Kind == dag.KindObject && jinja.HasTags(v.String()):
				a.isRendered = true
			case !mayBeText || done[v.Text] && v.Doubt == nil:
			case ending >= 0:
				text, found := p.templateFile(v)
				if texts, a.isRendered = append(texts, text), true; !found {
					whyNot = "has a template file that is not known, or that includes others"
				} else if !slices.Contains(a.endings, endings[ending]) {
					a.endings = append(a.endings, endings[ending])
				}
			case v.Doubt != nil && v.Doubt.Kind != dag.DoubtVolatile: // it may turn out to hold a template
				texts, a.isRendered = append(texts, v.Text), true
			case isChanged:
				texts, done[v.Text] = append(texts, v.Text), true
				written, ok := p.fStringOf(s, v.Text)
				a.isRendered = a.isRendered || !ok || literals[v.Text] == nil
				for _, written.at = range literals[v.Text] {
					a.templates = append(a.templates, written)
				}
			}
			return true
		})
	}
	if !a.isRendered || whyNot != "" {
		return whyNot
	}
	a.templates = nil
	if a.isMapped || slices.ContainsFunc(a.inputs, func(in input) bool { return in.from != nil || p.hasParam(in.variable) }) {
		return "has templates beside results or params, or among the items that it is mapped over"
	}
	t := p.newTrace(true)
	for _, text := range texts {
		for _, read := range taskcode.TemplateReads(jinja.Skim(text)) {
			if read.From != taskcode.Context || t.lacks(read.Name, read.Members...) {
				continue
			} else if len(read.Members) == 0 && (factsOf(read.Name) != nil || read.Name == "params") {
				t.loses(read.Name)
			}
		}
	}
	if t.trouble != "" {
		return "has a template that " + t.trouble
	}
	return p.needRenderer()
}

// isEdited reports whether a literal has lost a secret, or had a path changed, so that its value is not what will be written.
func (f *plainFile) isEdited(literal syntax.Span) bool {
	return slices.ContainsFunc(f.Edits(), func(e rewrite.Edit) bool { return e.Start <= literal.End && literal.Start <= e.End })
}

func isDisplay(n syntax.Node) bool {
	switch n.(type) {
	case *syntax.List, *syntax.Tuple, *syntax.Dict:
		return true
	}
	return false
}

func (p *plainFlow) templateFile(v dag.Value) (text string, found bool) {
	name, _ := p.c.repo.FindTemplate(p.DAG, v.Text)
	if v.Doubt != nil || p.c.data[name] == nil {
		return "", false
	}
	text = string(p.c.data[name].Data)
	return text, len(jinja.Skim(text).Includes) == 0
}

// fStringOf reads a template whose tags only name dates, params and results.
func (p *plainFlow) fStringOf(s *site, text string) (written fString, ok bool) {
	template, err := jinja.Parse(strings.TrimSuffix(text, "\n")) // as Jinja does
	if err != nil || template.Texts == nil || strings.Contains(text, "\r") {
		return written, false
	}
	written.texts = template.Texts
	for _, output := range template.Outputs {
		var in input
		path := output.Path()
		dictMethods := []string{"copy", "get", "items", "keys", "pop", "update", "values", "clear"} // Jinja finds these before the keys
		pulls := taskcode.TemplatePulls(&jinja.Template{All: []*jinja.Expr{output}})
		switch {
		case len(path) == 2 && path[0] == "params" && p.hasParam(path[1]) && !slices.Contains(dictMethods, path[1]):
			in.variable = path[1]
		case len(path) == 1 && slices.Contains([]string{"ds", "ds_nodash", "ts", "ts_nodash", "run_id"}, path[0]):
			in.variable = p.variableFor(path[0])
		case output.Kind == jinja.Call && output.Of.Text == "xcom_pull" && len(pulls) == 1:
			if in, ok = p.pulled(s, pulls[0]); !ok {
				return written, false
			}
		}
		if in.variable == "" && in.from == nil {
			return written, false
		}
		written.values = append(written.values, in)
	}
	return written, p.staysText(written.texts[0]) && written.texts[0] != "" || p.staysText("") || written.isOnly("ds")
}

func (f fString) isOnly(variable string) bool {
	return slices.Equal(f.texts, []string{"", ""}) && f.values[0].variable == variable
}

// allInputs returns those in an argument's own code and in its templates.
func (a *argument) allInputs() []input {
	all := slices.Clone(a.inputs)
	for _, template := range a.templates {
		all = append(all, template.values...)
	}
	return all
}

// spellArgument returns an argument's value, with each input as a function spells it.
func (p *plainFlow) spellArgument(a *argument, spell func(in input, inTemplate bool) string) string {
	if a.expr == nil {
		return spell(a.inputs[0], false)
	}
	var edits []rewrite.Edit
	for _, in := range a.inputs {
		edits = append(edits, rewrite.Edit{Span: in.at, Text: spell(in, false), Overwrites: true})
	}
	braces := strings.NewReplacer("{", "{{", "}", "}}")
	for _, template := range a.templates {
		text := readable(template.texts[0])
		if len(template.values) > 0 {
			text = braces.Replace(template.texts[0])
			for i, in := range template.values {
				text += "{" + spell(in, true) + "}" + braces.Replace(template.texts[i+1])
			}
			if text = "f" + readable(text); template.isOnly(template.values[0].variable) && template.values[0].from == nil && !p.hasParam(template.values[0].variable) {
				text = spell(template.values[0], true)
			}
		}
		edits = append(edits, rewrite.Edit{Span: template.at, Text: text, Overwrites: true})
	}
	text := p.moved(a.expr, edits...)
	if a.key != "" {
		text += "[" + quote(a.key) + "]"
	}
	if a.isRendered {
		for _, ending := range a.endings {
			text += ", " + quote(ending)
		}
		return p.renderer + "(" + text + ")"
	}
	return text
}

// named puts an argument's name or stars before its value.
func (a *argument) named(value string) string {
	if isName(a.name) {
		return a.name + "=" + value
	}
	return a.name + value
}

// readable is quote, with the marks that need the fewest escapes.
func readable(text string) string {
	switch printable := !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || (r < ' ' && r != '\n') }); {
	case printable && strings.Contains(text, "\n") && !strings.Contains(text, `"""`) && !strings.HasSuffix(text, `"`):
		return `"""` + text + `"""`
	case printable && strings.Contains(text, `"`) && !strings.ContainsAny(text, "'\n"):
		return "'" + text + "'"
	}
	return quote(text)
}
