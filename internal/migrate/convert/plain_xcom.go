package convert

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// In a plain flow a task returns what it pushed, and takes as a parameter what it pulled.

// findPushes settles what each function returns, before any task is given that.
func (p *plainFlow) findPushes() {
	for _, s := range p.tasks {
		if !s.isPython() {
			continue
		}
		if p.findOwn(s); s.own == nil || len(s.own.sites) > 1 {
			continue
		}
		own := s.own
		syntax.Inspect(own.def, func(n syntax.Node) bool {
			if statement, ok := n.(*syntax.ExprStmt); ok {
				call, isCall := statement.Value.(*syntax.Call)
				if isCall && taskcode.Method(call) == "xcom_push" && call.Argument(0, "key") != nil && call.Argument(1, "value") != nil && len(call.Args)+len(call.Keywords) == 2 {
					own.pushes = append(own.pushes, call)
				}
			}
			return true
		})
		if len(own.pushes) == 1 && valuedReturns(own.def) == nil && p.canReturn(own.pushes[0], own.def) {
			own.onlyKey, _ = syntax.StringOf(own.pushes[0].Argument(0, "key"))
		}
	}
	for _, s := range p.tasks {
		pushes := s.own != nil && s.own.pushes != nil
		p.refuse(pushes && (s.step.Name != "PythonStep" || s.Mapped || s.keepsNoResult()), "the task %s pushes values, and its own result is not simply kept", s.ID)
	}
}

func (s *site) keepsNoResult() bool {
	return s.Arguments.Get("do_xcom_push") != nil && !isSet(s.Task, "do_xcom_push")
}

func returnsOf(def *syntax.FunctionDef) (all []*syntax.Return) {
	syntax.Inspect(def, func(n syntax.Node) bool {
		if r, ok := n.(*syntax.Return); ok {
			all = append(all, r)
		}
		inner, isFunction := n.(*syntax.FunctionDef)
		return !isFunction || inner == def
	})
	return all
}

func valuedReturns(def *syntax.FunctionDef) (valued []*syntax.Return) {
	for _, r := range returnsOf(def) {
		if r.Value != nil {
			valued = append(valued, r)
		}
	}
	return valued
}

// canReturn reports whether a push is the last thing that its function does, but for logging after the push of a variable.
func (f *plainFile) canReturn(push *syntax.Call, def *syntax.FunctionDef) bool {
	for n := f.Parent(push); n != syntax.Node(def); n = f.Parent(n) {
		statement, ok := n.(syntax.Stmt)
		if !ok {
			return false
		}
		_, isVariable := push.Argument(1, "value").(*syntax.Name)
		if rest := f.following(statement); len(rest) > 0 && (!isVariable || n != f.Parent(push) || !allOf(rest, f.onlyLogs)) {
			return false
		}
		switch n := n.(type) {
		case *syntax.ExprStmt, *syntax.If, *syntax.With:
		case *syntax.Try:
			if n.Else != nil || n.Finally != nil {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (f *plainFile) following(statement syntax.Stmt) []syntax.Stmt {
	block := f.Block(statement)
	return block[slices.Index(block, statement)+1:]
}

// resultOf returns how a task gets what another stored under a key: as all of its result, or as an entry.
func (p *plainFlow) resultOf(from *site, key string) (in input, ok bool) {
	in = input{from: from}
	switch own := from.own; {
	case from.keepsNoResult() || from.step.Is("BranchStep") || from.step.Is("ShortCircuitStep"):
		return in, false
	case own != nil && own.onlyKey != "":
		return in, key == own.onlyKey
	case own != nil && own.pushes != nil:
		in.key = key
		return in, !isSet(from.Task, "multiple_outputs")
	case key == taskcode.ReturnKey:
		return in, true
	}
	in.key, in.mayLack = key, true
	return in, from.isPython() && !from.Mapped && p.hasMultipleOutputs(from)
}

// hasMultipleOutputs reports whether the entries of a task's result are stored apart, and are the same as within it.
func (p *plainFlow) hasMultipleOutputs(s *site) bool {
	m, _, def := p.c.functionOf(s.Arguments.Get("python_callable").Value)
	if def == nil {
		return false
	}
	for _, r := range valuedReturns(def) { // Airflow 2 keeps a tuple only at the top
		isTuple := func(e syntax.Expr) bool { _, ok := e.(*syntax.Tuple); return ok }
		if dict, ok := r.Value.(*syntax.Dict); ok && slices.ContainsFunc(dict.Values, isTuple) {
			return false
		}
	}
	if s.Arguments.Get("multiple_outputs") != nil || s.Decorator == "" || def.Returns == nil {
		return isSet(s.Task, "multiple_outputs")
	}
	outer, _, _ := strings.Cut(m.Source(def.Returns), "[")
	return slices.Contains([]string{"dict", "Dict", "Mapping"}, bare(outer))
}

// pulled returns what a pull gets, if that is one value of a task that has certainly run.
func (p *plainFlow) pulled(s *site, pull taskcode.Pull) (in input, ok bool) {
	key := pull.Key
	if pull.Tasks == nil && p.airflow == catalog.Airflow2 { // the latest task that pushed it
		for _, other := range p.tasks {
			if other.own != nil && slices.ContainsFunc(other.own.pushes, func(push *syntax.Call) bool {
				text, known := syntax.StringOf(push.Argument(0, "key"))
				return text == key || !known
			}) {
				pull.Tasks = append(pull.Tasks, taskcode.IDs{Names: []string{other.ID}, Whole: true})
			}
		}
	}
	pull.Key = taskcode.ReturnKey
	from := p.byID[pull.Result()]
	isEarlier := func(t *dag.Task) bool { return p.DAG.Ancestors(t.ID)[pull.Result()] }
	if key == "" || from == nil || !pull.Tasks[0].Whole || from.Mapped || from.loop != nil || !allOf(s.copies, isEarlier) {
		return in, false
	}
	return p.resultOf(from, key)
}

func allOf[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// takePull makes a parameter of a call of xcom_pull.
func (plan *functionPlan) takePull(call *syntax.Call) (whyNot string) {
	pulls := taskcode.Of(plan.Tree, plan.def).Pulls()
	at := slices.IndexFunc(pulls, func(pull taskcode.Pull) bool { return pull.Call == call })
	if at < 0 {
		return "pulls a value in a way that cannot be followed"
	}
	in, ok := plan.pulled(plan.site, pulls[at])
	if !ok {
		return "pulls something other than one known value of an earlier task"
	}
	key := in.key
	_, inFor := resolve.Enclosing[*syntax.For](plan.Module, call)
	_, inWhile := resolve.Enclosing[*syntax.While](plan.Module, call)
	if isRepeated := inFor || inWhile || key != "" && slices.Contains(plan.pulledEntries, in); isRepeated && isAssigned(plan.Parent(call)) {
		return "pulls the same value more than once, and may change one copy"
	}
	plan.pulledEntries, in.key = append(plan.pulledEntries, in), ""
	if alias := plan.assignedTo(call); alias != nil && key == "" && !isContextKey(alias.Name) && !isSubmitOption(alias.Name) {
		plan.added = append(plan.added, alias.Name)
		plan.removeLine(call)
		plan.supply(plan.site, alias.Name, in)
		return ""
	}
	name := in.parameterName(key != "")
	if key == "" || !slices.Contains(plan.added, name) {
		for !plan.isUnused(name) || isContextKey(name) {
			name += "_in"
		}
		plan.added = append(plan.added, name)
	}
	plan.supply(plan.site, name, in)
	in.key = key
	text := in.entryOf(name)
	if _, inFString := resolve.Enclosing[*syntax.JoinedStr](plan.Module, call); inFString && strings.Contains(plan.Source(call), "'") {
		text = strings.ReplaceAll(text, `"`, "'")
	}
	plan.edits, plan.spent = append(plan.edits, rewrite.Edit{Span: call.Span, Text: text, Overwrites: true}), append(plan.spent, call.Span)
	return ""
}

// parameterName names a parameter that takes a task's result.
func (in input) parameterName(isSeveral bool) string {
	stem := identifier(bare(in.from.ID))
	if in.from.own != nil && in.from.own.onlyKey != "" {
		return identifier(in.from.own.onlyKey)
	} else if isSeveral {
		return stem + "_results"
	}
	return stem + "_result"
}

// entryOf spells the part of a result that is meant.
func (in input) entryOf(result string) string {
	if in.key == "" {
		return result
	} else if in.mayLack {
		return result + ".get(" + quote(in.key) + ")"
	}
	return result + "[" + quote(in.key) + "]"
}

func (f *plainFile) writePushes(own *ownFunction) {
	if own.pushes == nil {
		return
	}
	// The value stays where it is, with the edits in it.
	around := func(push *syntax.Call, before string) {
		value := push.Argument(1, "value").Range()
		after := ""
		if strings.Contains(f.Source(value), "\n") && !isBracketed(push.Argument(1, "value")) {
			before, after = before+"(", ")"
		}
		f.Overwrite(syntax.Span{Start: push.Start, End: value.Start}, before)
		f.Overwrite(syntax.Span{Start: value.End, End: push.End}, after)
	}
	indentOf := func(statement syntax.Stmt) string {
		start, _ := f.LineStart(syntax.Extent(statement).Start)
		return f.Tree.File.Text[start+f.hoistedBy(own.def) : syntax.Extent(statement).Start]
	}
	returnAfter := func(last syntax.Stmt, value string) {
		end, _ := f.NextLine(last.Range().End)
		f.Insert(len(strings.TrimRight(f.Tree.File.Text[:end], "\r\n")), "\n"+indentOf(last)+"return "+value)
	}
	if line := f.Parent(own.pushes[0]).(syntax.Stmt); own.onlyKey != "" {
		if rest := f.following(line); len(rest) > 0 {
			f.Remove(line)
			returnAfter(rest[len(rest)-1], f.Source(own.pushes[0].Argument(1, "value")))
		} else {
			around(own.pushes[0], "return ")
		}
		return
	}
	plan := functionPlan{plainFlow: f.flows[0], ownFunction: *own}
	name := "results"
	for _, other := range []string{"outputs", "task_results", "pushed_results"} {
		if !plan.isUnused(name) {
			name = other
		}
	}
	for _, push := range own.pushes {
		around(push, name+"["+f.text(push.Argument(0, "key"))+"] = ")
	}
	body := own.def.Body
	start, _ := f.LineStart(syntax.Extent(body[0]).Start)
	if _, hasDocstring := syntax.Docstring(body[:1]); hasDocstring {
		start, _ = f.NextLine(body[0].Range().End)
	}
	f.Insert(start, indentOf(body[0])+name+" = "+f.spellPlain("Results")+"()\n")
	for _, r := range returnsOf(own.def) {
		before, after := ".including(", ")"
		if _, isTuple := r.Value.(*syntax.Tuple); isTuple {
			before, after = before+"(", after+")"
		} else if r.Value == nil {
			before, after = "", ""
		}
		value := strings.TrimLeft(strings.TrimPrefix(f.Source(r), "return"), " ")
		f.Replace(syntax.Span{Start: r.Start, End: r.End - len(value)}, "return "+name+before)
		f.Insert(r.End, after)
	}
	switch last := body[len(body)-1]; last.(type) {
	case *syntax.Return, *syntax.Raise:
	default:
		returnAfter(last, name)
	}
}

func isBracketed(e syntax.Expr) bool {
	switch e.(type) {
	case *syntax.Dict, *syntax.List, *syntax.ListComp, *syntax.DictComp:
		return true
	}
	return false
}
