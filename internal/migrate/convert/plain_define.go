package convert

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// isInPlace reports whether a site's function can itself be the @task, because the flow can work out all its arguments.
func (p *plainFlow) isInPlace(s *site) bool {
	if s.own == nil || s.keepsNoResult() {
		return false
	}
	for _, a := range s.arguments {
		isReserved := isSubmitOption(a.name) || s.Mapped && (s.withContext || !isName(a.name))
		needsResult := func(in input) bool {
			return in.from != nil && (in.key != "" && !p.canWaitFor(in.from) || !slices.Contains(a.inputs, in))
		}
		if a.isRendered || a.holdsObjects && !a.isMapped || isReserved || slices.ContainsFunc(a.allInputs(), needsResult) {
			return false
		}
	}
	return true
}

// decoratesInPlace reports whether that holds for all the sites of a function.
func (f *plainFile) decoratesInPlace(s *site) bool {
	return s.own != nil && allOf(s.own.sites, func(other *site) bool {
		at := slices.IndexFunc(f.flows, func(p *plainFlow) bool { return p.byID[other.ID] == other })
		return f.flows[at].isInPlace(other) && other.withContext == s.withContext
	})
}

func (f *plainFile) spellOption(o option) string {
	if o.hooks == nil {
		return o.text
	}
	var calls []string
	for _, h := range o.hooks {
		given := f.spell(h.given)
		if list, ok := h.given.expr.(*syntax.List); ok && h.helper == "announce" && h.given.key == "" && len(list.Elts) == 1 {
			given = f.text(list.Elts[0])
		}
		calls = append(calls, f.spellPlain(h.helper)+"("+given+")")
	}
	if o.name == "retry_condition_fn" {
		return f.spellPlain("before_retry") + "(" + strings.Join(calls, ", ") + ")"
	}
	return "[" + strings.Join(calls, ", ") + "]"
}

// readyAt returns the offset from which the top level has all the names that some code uses. It is past the end for a loop's variable.
func (f *plainFile) readyAt(code ...syntax.Expr) (offset int) {
	for _, e := range code {
		for _, use := range f.UsesIn(e.Range()) {
			b := f.binding(use)
			if b == nil || b.Scope.Node != nil && e.Range().Contains(b.Scope.Node.Range()) {
				continue
			}
			for _, by := range b.Binders {
				statement, _ := resolve.Enclosing[syntax.Stmt](f.Module, by.Node)
				for f.Parent(statement) != syntax.Node(f.Tree) && f.hoistedBy(statement) == 0 {
					statement, _ = resolve.Enclosing[syntax.Stmt](f.Module, f.Parent(statement))
				}
				if offset = max(offset, statement.Range().End); f.isGone(by.Node.Range()) {
					return len(f.Tree.File.Text) + 1
				}
			}
		}
	}
	return offset
}

func (o option) code() (code []syntax.Expr) {
	for _, h := range o.hooks {
		code = append(code, h.given.expr)
	}
	return code
}

// sharedOptions names the options that all of a flow's tasks have, if that is shorter than repeating them.
func (p *plainFlow) sharedOptions() (name string, shared []option) {
	working := slices.DeleteFunc(slices.Clone(p.order), func(s *site) bool { return s.isEmpty() })
	firstUse := len(p.Tree.File.Text)
	for _, s := range working {
		if p.decoratesInPlace(s) {
			firstUse = min(firstUse, syntax.Extent(s.own.def).Start)
		}
	}
	if len(working) < 3 {
		return "", nil
	}
	var entries []string
	at := 0
	for _, o := range working[0].options {
		text := p.spellOption(o)
		hasIt := func(s *site) bool {
			return slices.ContainsFunc(s.options, func(other option) bool { return other.name == o.name && p.spellOption(other) == text })
		}
		if ready := p.readyAt(o.code()...); ready <= firstUse && allOf(working, hasIt) {
			shared, entries, at = append(shared, o), append(entries, quote(o.name)+": "+text), max(at, ready)
		}
	}
	if len(shared) < 2 {
		return "", nil
	}
	name = p.freshGlobal("TASK_DEFAULTS", "")
	p.defineAt(at, bracketed("", name+" = {", entries, "}"))
	return name, shared
}

// defineAt adds a top-level statement after an offset, or after the opening imports if that is later.
func (f *plainFile) defineAt(offset int, text string) {
	isOpening := func(statement syntax.Stmt) bool {
		switch statement.(type) {
		case *syntax.Import, *syntax.ImportFrom, *syntax.ExprStmt:
			return !f.isGone(statement.Range())
		}
		return false
	}
	if allOf(f.Tree.Body, func(statement syntax.Stmt) bool {
		return statement.Range().Start >= offset || isOpening(statement) && f.IsPlainOpening(statement)
	}) {
		f.AfterImports("\n" + text)
		return
	}
	end, _ := f.NextLine(offset)
	f.Insert(len(strings.TrimRight(f.Tree.File.Text[:end], "\r\n")), "\n\n"+strings.TrimSuffix(text, "\n"))
}

// defineTasks makes a @task for each site, and returns how the flow submits them.
func (p *plainFlow) defineTasks() (definitions string, callees map[*site]callee) {
	callees = map[*site]callee{}
	defaults, shared := p.sharedOptions()
	for _, s := range p.order {
		inPlace, at := p.decoratesInPlace(s), len(p.Tree.File.Text)
		isShared := inPlace && len(s.own.sites) > 1
		if inPlace {
			at = syntax.Extent(s.own.def).Start
		}
		var early, late []string
		add := func(text string, isLate bool) {
			if isLate {
				late = append(late, text)
			} else {
				early = append(early, text)
			}
		}
		if s.idInLoop != nil {
			add("name="+p.idInLoop(s), true)
		} else if id := firstID(s); id != s.name {
			add("name="+quote(id), isShared)
		}
		if s.description != nil {
			add("description="+p.moved(s.description), isShared || p.readyAt(s.description) > at)
		}
		for _, o := range s.options {
			if s.isEmpty() || !slices.ContainsFunc(shared, func(other option) bool { return other.name == o.name }) {
				text := p.spellOption(o)
				differs := isShared && slices.ContainsFunc(s.own.sites, func(other *site) bool {
					return !slices.ContainsFunc(other.options, func(theirs option) bool { return theirs.name == o.name && p.spellOption(theirs) == text })
				})
				add(o.name+"="+text, differs || p.readyAt(o.code()...) > at)
			}
		}
		if defaults != "" && !s.isEmpty() {
			add("**"+defaults, isShared && len(p.flows) > 1)
		}
		decorator := "@" + p.spellOwn("prefect", "task") + "\n"
		if early != nil {
			decorator = wrapped("", strings.TrimSpace(decorator), early, "")
		}
		c := callee{options: late}
		if inPlace {
			if s.withContext {
				decorator += "@" + p.spellPlain("with_context") + "\n"
			}
			if s == s.own.sites[0] {
				p.decorate(s.own.def, decorator)
				p.Replace(s.own.def.NameSpan, s.name)
			}
			c.arguments = func() []string { return p.inPlaceArguments(s) }
		} else {
			var definition string
			definition, c.arguments = p.wrapper(s)
			definitions += "\n\n" + indented(s.comments, "") + decorator + definition
			s.comments = nil
		}
		callees[s] = c
	}
	return definitions, callees
}

// firstID is the id of a site's task. In a loop, the task runner numbers the others as Airflow did.
func firstID(s *site) string {
	id := s.ID
	for _, t := range s.copies {
		if len(t.ID) < len(id) {
			id = t.ID
		}
	}
	return id
}

func (p *plainFlow) idInLoop(s *site) string {
	id := p.moved(s.idInLoop)
	if s.idPrefix() == "" {
		return id
	} else if _, isFString := s.idInLoop.(*syntax.JoinedStr); isFString && id[0] == 'f' && id[1] != 'r' && id[1] != id[2] {
		return id[:2] + s.idPrefix() + id[2:]
	}
	return quote(s.idPrefix()) + " + " + id
}

// decorate puts lines in the place of Airflow's decorator, or above a function that has none.
func (f *plainFile) decorate(def *syntax.FunctionDef, lines string) {
	f.Overwrite(syntax.Span{Start: syntax.Extent(def).Start, End: def.NameSpan.Start}, strings.Join(f.commentsIn(syntax.Span{Start: syntax.Extent(def).Start, End: def.Start}), "")+lines+"def ")
}

func (p *plainFlow) inPlaceArguments(s *site) (texts []string) {
	for _, a := range s.arguments {
		text := p.spellArgument(a, func(in input, _ bool) string { return p.inFlow(s, in) })
		if s.Mapped && !a.isMapped {
			text = p.spellOwn("prefect", "unmapped") + "(" + text + ")"
		}
		texts = append(texts, a.named(text))
	}
	return texts
}

// wrapper returns a function that does a site's work, and the arguments that the flow gives it.
func (p *plainFlow) wrapper(s *site) (definition string, arguments func() []string) {
	var names, lines []string
	given, taken := map[string]func() string{}, map[input]string{}
	add := func(name string, value func() string) string {
		if given[name] == nil {
			names, given[name] = append(names, name), value
		}
		return name
	}
	spell := func(in input, inTemplate bool) string {
		whole := input{variable: in.variable, from: in.from}
		if taken[whole] == "" && in.from == nil {
			taken[whole] = add(in.variable, func() string { return p.inFlow(s, whole) })
		} else if taken[whole] == "" {
			taken[whole] = add(p.freeName(in.parameterName(in.key != ""), names), func() string { return p.inFlow(s, whole) })
		}
		if in.at = (syntax.Span{}); inTemplate && in.key != "" && taken[in] == "" { // an f-string cannot hold all quotation marks
			taken[in] = p.freeName(strings.ToLower(identifier(in.key)), slices.Concat(names, slices.Collect(maps.Values(taken))))
			lines = append(lines, "    "+taken[in]+" = "+in.entryOf(taken[whole])+"\n")
		}
		if inTemplate && in.key != "" {
			return taken[in]
		}
		return in.entryOf(taken[whole])
	}
	var texts []string
	for _, a := range s.arguments {
		text := ""
		if a.isMapped {
			text = add(p.freeName(a.name, names), func() string { return p.spellArgument(a, func(in input, _ bool) string { return p.inFlow(s, in) }) })
		} else {
			text = p.spellArgument(a, spell)
		}
		if a.name == "bash_command" && s.step.Name == "BashStep" {
			texts = slices.Insert(texts, 0, text)
		} else {
			texts = append(texts, a.named(text))
		}
	}
	start := "return "
	if s.keepsNoResult() && !s.isGate() {
		start = ""
	}
	body := ""
	switch lambda, _ := s.callee.(*syntax.Lambda); {
	case s.isEmpty():
		body = "    \"\"\"A placeholder, which does nothing.\"\"\"\n"
	case s.step.Name == "BashStep":
		body = wrapped("    ", start+p.spellPlain("shell"), texts, "")
	case !s.isPython():
		body = wrapped("    ", start+p.spellPlain("run_step"), slices.Insert(texts, 0, p.spellSupport(s.step.Module+"."+s.step.Name)), "")
	case lambda != nil && texts == nil && !s.withContext && len(slices.Collect(lambda.Args.All)) == 0 && !strings.Contains(p.Source(lambda), "\n"):
		body = "    " + start + p.text(lambda.Body) + "\n"
	case s.withContext:
		body = wrapped("    ", start+p.spellPlain("with_context")+"("+p.moved(s.callee)+")", texts, "")
	case lambda != nil:
		body = wrapped("    ", start+"("+p.moved(s.callee)+")", texts, "")
	default:
		body = wrapped("    ", start+p.text(s.callee), texts, "")
	}
	if s.Decorator != "" {
		_, _, def := p.c.functionOf(s.Arguments.Get("python_callable").Value)
		p.decorate(def, "")
	}
	return wrapped("", "def "+s.name, names, ":") + strings.Join(lines, "") + body, func() (values []string) {
		for _, name := range names {
			isMapped := slices.ContainsFunc(s.arguments, func(a *argument) bool { return a.isMapped && strings.HasPrefix(name, a.name) })
			if value := given[name](); s.Mapped && !isMapped {
				values = append(values, p.spellOwn("prefect", "unmapped")+"("+value+")")
			} else {
				values = append(values, value)
			}
		}
		return values
	}
}

// freeName returns a name for a function's own variable that hides nothing.
func (f *plainFile) freeName(name string, others []string) string {
	for f.globals[name] || slices.Contains(others, name) || isSubmitOption(name) {
		name += "_"
	}
	return name
}
