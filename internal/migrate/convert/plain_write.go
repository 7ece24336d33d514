package convert

import (
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// plainModule is where plain flows import their helpers from.
const plainModule = "plain"

// write takes the declarations out of the file, and adds the tasks and the flows. The translation of Airflow's other names stays.
func (f *plainFile) write() (whyNot string) {
	f.supportModules = append(f.supportModules, plainModule)
	for _, added := range f.Added() {
		f.globals[added.Local] = true
	}
	f.nameDefinitions()
	f.collectComments()
	f.editFunctions()
	var text strings.Builder
	for _, p := range f.flows {
		text.WriteString(p.defineRenderer())
		definitions, callees := p.defineTasks()
		text.WriteString(definitions + "\n\n" + p.flowFunction(callees))
	}
	f.removeDeclarations(f.Tree.Body) // last, since what was moved is read with the edits in it
	f.Append(text.String())
	if slices.ContainsFunc(f.Tree.Body, func(s syntax.Stmt) bool { _, ok := s.(*syntax.If); return ok && f.isGone(s.Range()) }) {
		f.Append(mainGuard(f.flows[0].Flow))
	}
	return f.tidy()
}

func (f *plainFile) addsImport(local string) bool {
	return slices.ContainsFunc(f.Added(), func(a rewrite.Import) bool { return a.Local == local })
}

// nameDefinitions names the tasks first, then the flows, then the variables.
func (f *plainFile) nameDefinitions() {
	for _, p := range f.flows {
		for _, declared := range p.params {
			f.globals[declared.name] = true
		}
		for _, s := range p.order {
			if s.loop != nil {
				for _, node := range append([]syntax.Node{s.loop.target}, nodesOf(s.loop.lines)...) {
					syntax.Inspect(node, func(n syntax.Node) bool {
						if name, ok := n.(*syntax.Name); ok {
							f.globals[name.ID] = true
						}
						return true
					})
				}
			}
		}
	}
	f.spellOwn("prefect", "task")
	f.spellOwn("prefect", "flow")
	reserved := []string{"shell", "run_step", "dated", "callback", "with_context", "announce", "unmapped", "render"}
	for _, v := range flowVariables {
		reserved = append(reserved, v[0])
	}
	reserved = slices.DeleteFunc(reserved, func(name string) bool { return f.globals[name] })
	for _, name := range reserved {
		f.globals[name] = true
	}
	for _, p := range f.flows {
		for _, s := range p.order {
			if f.decoratesInPlace(s) {
				// The underscore only kept the function apart from the variable of its task.
				if s.name = s.own.def.Name; len(s.own.sites) == 1 && s.name == "_"+s.ID && isName(s.ID) && !f.globals[s.ID] {
					s.name = f.freshGlobal(s.ID, "")
				}
			} else {
				s.name = f.freshGlobal(p.taskName(s), "_task")
			}
		}
	}
	for _, p := range f.flows {
		name := identifier(p.DAGID)
		if function, ok := p.owner.(*syntax.FunctionDef); ok {
			name = function.Name
		}
		p.function = f.freshGlobal(name, "_flow")
	}
	for _, p := range f.flows {
		p.nameFutures()
	}
	for _, name := range reserved {
		f.globals[name] = false
	}
}

func nodesOf(statements []syntax.Stmt) (nodes []syntax.Node) {
	for _, statement := range statements {
		nodes = append(nodes, statement)
	}
	return nodes
}

// taskName is a site's id, or in a loop what all its ids share.
func (p *plainFlow) taskName(s *site) string {
	name := bare(firstID(s))
	for _, t := range s.copies {
		for !strings.HasPrefix(bare(t.ID), name) {
			name = name[:max(strings.LastIndexAny(name, "_-"), 0)]
		}
	}
	if assign, ok := p.Parent(s.call).(*syntax.Assign); name == "" && ok {
		return syntax.LastName(assign.Targets[0])
	}
	return identifier(name)
}

// freshGlobal takes a name that the top level does not have. Functions may have it for something of their own.
func (f *plainFile) freshGlobal(name, suffix string) string {
	if f.globals[name] {
		name += suffix
	}
	for n, stem := 2, name; f.globals[name]; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	f.globals[name] = true
	f.SetTaken(name, true)
	return name
}

// spellOwn is Spell for a name that only the top level and the generated functions use.
func (f *plainFile) spellOwn(library, name string) string {
	f.SetTaken(name, f.globals[name])
	local := f.Spell(library, name)
	f.globals[local] = true
	return local
}

func (f *plainFile) spellPlain(name string) string {
	return f.spellOwn("flowsteps."+plainModule, name)
}

func (f *plainFile) spellDatetime() string {
	if b := f.topLevel("datetime"); b != nil && f.globals["datetime"] && !strings.HasPrefix(b.Import, "datetime") { // pendulum's is a function
		return f.SpellAs("datetime", "datetime", "DateTime")
	}
	return f.spellOwn("datetime", "datetime")
}

// moved is text for a node that is written at the left margin.
func (f *plainFile) moved(n syntax.Node, more ...rewrite.Edit) string {
	start, _ := f.LineStart(n.Range().Start)
	line := f.Tree.File.Text[start:n.Range().Start]
	indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
	text := relined(f.text(n, more...), func(line string) string { return strings.TrimPrefix(line, indent) })
	_, isStatement := n.(syntax.Stmt)
	if _, err := syntax.ParseBytes("", []byte(text+"\n")); err != nil && !isStatement { // its lines were held together by brackets around it
		return "(" + text + ")"
	}
	return text
}

func (p *plainFlow) defineRenderer() string {
	if p.renderer == "" {
		return ""
	}
	p.renderer = p.freshGlobal(p.renderer, "_template")
	arguments := []string{"__file__"}
	for _, names := range rendererSettings {
		if a := p.DAG.Arguments.Get(names[1]); a != nil && !equalsLiteral(a.Value, "None") {
			arguments = append(arguments, names[0]+"="+p.moved(p.expression(a.Place)))
		}
	}
	return "\n\n" + wrapped("", p.renderer+" = "+p.spellPlain("Templates"), arguments, "")
}

func (f *plainFile) commentsIn(span syntax.Span) (lines []string) {
	first, _ := slices.BinarySearchFunc(f.Tree.Comments, span.Start, func(c syntax.Span, at int) int { return c.Start - at })
	for _, comment := range f.Tree.Comments[first:] {
		if comment.End > span.End {
			break
		} else if !f.isKept(comment) {
			lines = append(lines, f.withSubject(comment)+"\n")
		}
	}
	return lines
}

// withSubject returns a comment that is to stand alone. If it followed an argument, it names that.
func (f *plainFile) withSubject(comment syntax.Span) string {
	start, isAlone := f.LineStart(comment.Start)
	name, _, isNamed := strings.Cut(strings.TrimSpace(f.Tree.File.Text[start:comment.Start]), "=")
	if _, inCall := f.NodeAt(comment).(*syntax.Call); inCall && !isAlone && isNamed && isName(strings.TrimSpace(name)) {
		return "# " + strings.TrimSpace(name) + ": " + strings.TrimLeft(f.Source(comment), "# ")
	}
	return f.Source(comment)
}

// eachDeclaration visits the statements of the DAGs' blocks and of the top level, each with its lines and the comments above.
// Of a statement whose body moves out, that is only its header.
func (f *plainFile) eachDeclaration(block []syntax.Stmt, from int, visit func(statement syntax.Stmt, region syntax.Span, goes bool)) {
	for _, statement := range block {
		start, _ := f.LineStart(syntax.Extent(statement).Start)
		end, _ := f.NextLine(statement.Range().End)
		region, body := syntax.Span{Start: min(from, start), End: end}, []syntax.Stmt(nil)
		from = end
		if p := f.ownedBy(statement); p != nil {
			body = p.block
		} else if with, ok := statement.(*syntax.With); ok && f.isGone(syntax.Span{Start: with.Start, End: with.Start + 1}) {
			body = with.Body
		}
		if body == nil {
			visit(statement, region, f.isGone(statement.Range()))
			continue
		}
		header := f.gone[slices.IndexFunc(f.gone, func(span syntax.Span) bool { return span.Start == syntax.Extent(statement).Start })]
		region.End, _ = f.NextLine(f.colonAfter(header.End - 1))
		visit(statement, region, true)
		f.eachDeclaration(body, region.End, visit)
	}
}

// collectComments gives those of the statements that go to the task that they are about, or else to the flow.
func (f *plainFile) collectComments() {
	var pending []string
	p := f.flows[0]
	f.eachDeclaration(f.Tree.Body, len(f.Tree.File.Text), func(statement syntax.Stmt, region syntax.Span, goes bool) {
		if !goes {
			return
		}
		pending = append(pending, f.commentsIn(region)...)
		var first *site
		syntax.Inspect(statement, func(n syntax.Node) bool {
			if s := f.sites[n]; first == nil && s != nil && region.Contains(s.call.Span) && !s.isDropped {
				first = s
			}
			return first == nil
		})
		_, isGroup := statement.(*syntax.With)
		makesDAG := slices.IndexFunc(f.flows, func(p *plainFlow) bool {
			return region.Contains(syntax.Span{Start: p.DAG.Place.Start, End: p.DAG.Place.End})
		})
		switch {
		case first != nil:
			first.comments, pending = pending, nil
		case makesDAG >= 0:
			p = f.flows[makesDAG]
			p.comments, pending = p.comments+strings.Join(pending, ""), nil
		case !isGroup:
			p.wiringComments, pending = p.wiringComments+indented(pending, "    "), nil
		}
	})
}

// hoistedBy returns by how many columns a statement moves to reach the top level, or 0 if it is not one that moves by itself.
func (f *plainFile) hoistedBy(statement syntax.Stmt) int {
	parent, isStatement := f.Parent(statement).(syntax.Stmt)
	if !isStatement {
		return 0
	}
	_, isWith := parent.(*syntax.With)
	if f.ownedBy(parent) == nil && (!isWith || !f.isGone(syntax.Span{Start: parent.Range().Start, End: parent.Range().Start + 1})) {
		return 0
	}
	start, _ := f.LineStart(syntax.Extent(statement).Start)
	return syntax.Extent(statement).Start - start
}

func (f *plainFile) removeDeclarations(top []syntax.Stmt) {
	f.eachDeclaration(top, len(f.Tree.File.Text), func(statement syntax.Stmt, region syntax.Span, goes bool) {
		isDocstring := slices.ContainsFunc(f.flows, func(p *plainFlow) bool { return p.ownDocstring() == syntax.Node(statement) })
		if goes || isDocstring {
			f.Overwrite(region, "")
		} else if width := f.hoistedBy(statement); width > 0 {
			f.hoist(region, width)
		}
	})
}

// hoist moves some lines to the left. Those within strings stay as they are.
func (f *plainFile) hoist(region syntax.Span, width int) {
	text, overwritten := f.Tree.File.Text, slices.DeleteFunc(slices.Clone(f.Edits()), func(e rewrite.Edit) bool { return !region.Contains(e.Span) })
	for at := region.Start; at < region.End; at, _ = f.NextLine(at) {
		isEdited := slices.ContainsFunc(overwritten, func(e rewrite.Edit) bool { return e.Start < at+width && at < e.End })
		if strings.HasPrefix(text[at:], strings.Repeat(" ", width)) && !f.inString(at) && !isEdited {
			f.Replace(syntax.Span{Start: at, End: at + width}, "")
		}
	}
}

func (f *plainFile) inString(offset int) bool {
	n := f.NodeAt(syntax.Span{Start: offset, End: offset + 1})
	_, inFString := resolve.Enclosing[*syntax.JoinedStr](f.Module, n)
	_, isLiteral := n.(*syntax.Constant)
	_, isDocstring := f.Parent(n).(*syntax.ExprStmt)
	return inFString || (isLiteral && !isDocstring)
}
