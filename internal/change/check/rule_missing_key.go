package check

import (
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func missingKey() *Rule {
	return &Rule{
		Name: "missing-key", Severity: Error,
		Summary: "A callable reads a key that its op_kwargs, templates_dict or the context does not have, or a task pulls an XCom key that the other never pushes. " +
			"Where that yields None, it is a warning.",
		Why: "The task fails with a KeyError, or goes on with None.",
		Fix: "Pass or push the key, or fix its spelling. To take the keys of a returned dict one by one, set multiple_outputs=True.",
		find: func(p *pass) {
			p.findMissingArguments()
			p.findMissingXComs()
		},
	}
}

// An entryRead takes a constant key from a function's **kwargs, or from its templates_dict.
type entryRead struct {
	node            syntax.Node
	key             string
	inTemplatesDict bool
	raises          bool
}

func (p *pass) findMissingArguments() {
	reads := map[syntax.Node][]entryRead{}
	for t := range p.tasks() {
		b := t.Callable()
		if b == nil {
			continue
		} else if _, known := reads[b.Node]; !known {
			reads[b.Node] = entryReads(b)
		}
		for _, read := range reads[b.Node] {
			shared, mayNotMatter := b.Place(read.node), !read.raises || isConditional(b, read.node)
			if !p.passesContext(t) || !lacksEntry(t, read) {
				if mayNotMatter && read.raises {
					p.clear(shared, "")
				}
				continue
			}
			at, holder := callOf(t).probable(mayNotMatter), "neither op_kwargs nor the context has"
			if read.inTemplatesDict {
				holder = "its templates_dict lacks"
			}
			if mayNotMatter && read.raises {
				at.suspicion = p.suspicion(shared, "")
			}
			if read.raises || isNeeded(b, read) {
				p.report(at, "%s() reads %q, which %s", t.Arguments.Get("python_callable").Value.Text, read.key, holder)
			}
		}
	}
}

// isNeeded reports whether the None that a get() would yield is worked with, and never tested for.
func isNeeded(b *taskcode.Body, read entryRead) bool {
	assign, ok := b.Names().Parent(read.node).(*syntax.Assign)
	if !ok || read.raises || isConditional(b, read.node) {
		return false
	}
	variable := b.Names().Binding(assign.Targets[0])
	if variable == nil || len(variable.Binders) > 1 {
		return false
	}
	isOperand := false
	for _, use := range variable.Uses {
		switch b.Names().Parent(use).(type) {
		case *syntax.If, *syntax.IfExp, *syntax.BoolOp, *syntax.Compare, *syntax.UnaryOp:
			return false
		case *syntax.Attribute, *syntax.Subscript, *syntax.BinOp, *syntax.FormattedValue:
			isOperand = true
		}
	}
	return isOperand
}

func lacksEntry(t task, read entryRead) bool {
	_, kwargs, complete := t.Callable().Given()
	has := func(fields []dag.Field, key string) bool {
		return slices.ContainsFunc(fields, func(f dag.Field) bool { return f.Name == key })
	}
	if !read.inTemplatesDict {
		return complete && !has(kwargs, read.key) && !isContextKey(read.key) && t.Arguments.Get("pre_execute") == nil
	}
	given := t.Arguments.Get("templates_dict")
	return complete && !has(kwargs, "templates_dict") && given != nil && given.Value.Kind == dag.KindDict && given.Value.Doubt == nil && !has(given.Value.Fields, read.key)
}

func entryReads(b *taskcode.Body) (reads []entryRead) {
	s, known := signatureOf(b.Names(), b.Node)
	if !known || s.KwArg == nil && !slices.Contains(s.names(), "templates_dict") {
		return nil
	}
	text, names := b.Tree.File.Slice(b.Node.Range()), b.Names()
	syntax.Inspect(b.Node, func(n syntax.Node) bool {
		mapping, key := taskcode.Entry(n)
		name, isConstant := syntax.StringOf(key)
		call, isCall := n.(*syntax.Call)
		if !isConstant || isCall && len(call.Args)+len(call.Keywords) > 1 || strings.Contains(text, b.Tree.File.Slice(key.Range())+" in ") {
			return true
		}
		variable := names.Binding(mapping)
		isKwargs := variable != nil && s.KwArg != nil && variable == names.Binding(s.KwArg) && len(variable.Binders) == 1
		isChanged := slices.ContainsFunc(b.Changes, func(c taskcode.Change) bool {
			return c.At != n && variable != nil && names.Binding(c.Target) == variable
		})
		inTemplatesDict := !isKwargs && slices.Equal(b.ContextPath(mapping), []string{"templates_dict"})
		if (isKwargs || inTemplatesDict) && !isChanged && !isHandled(names, n, "KeyError") {
			reads = append(reads, entryRead{n, name, inTemplatesDict, !isCall})
		}
		return true
	})
	return reads
}

func (p *pass) findMissingXComs() {
	pushed := map[*dag.Task][]string{}
	lacks := func(d *dag.DAG, id, key string) bool {
		other := d.Task(id)
		if other == nil || key == "" {
			return false
		}
		if _, known := pushed[other]; !known {
			pushed[other] = p.pushedKeys(p.code.Task(d, other))
		}
		return !slices.Contains(pushed[other], key) && !slices.Contains(pushed[other], anyKey)
	}
	describe := func(d *dag.DAG, id, key string) string {
		if key == taskcode.ReturnKey {
			return "the result of \"" + id + "\", which returns nothing"
		}
		return "the key \"" + key + "\" from \"" + id + "\", which never pushes it" + didYouMean(key, pushed[d.Task(id)])
	}
	for _, pull := range p.faultyPulls(func(pull pull) bool { return pull.amongMany || !lacks(pull.DAG, pull.id, pull.key) }) {
		p.report(pull.at.atMost(Warning), "this pulls %s", describe(pull.DAG, pull.id, pull.key))
	}
	for t := range p.tasks() {
		for i := range t.Arguments {
			if len(t.Upstream) == 0 {
				break
			}
			t.Arguments[i].Value.Walk(func(v dag.Value) bool {
				if key, _ := v.Field("key"); v.Kind == dag.KindOutput && key.Doubt == nil && lacks(t.DAG, v.Text, key.Text) {
					p.report(callOf(t).atMost(Warning), "%q takes %s", t.ID, describe(t.DAG, v.Text, key.Text))
				}
				return true
			})
		}
	}
}

// anyKey stands for those that cannot be known.
const anyKey = "*"

// pushedKeys lists the keys of a task's XComs.
func (p *pass) pushedKeys(t task) []string {
	b := t.Callable()
	isPlain := t.Decorator == "task" || t.Operator == "PythonOperator"
	if b == nil || !isPlain || !p.passesContext(t) || t.Arguments.Get("post_execute") != nil || t.Arguments.Get("pre_execute") != nil {
		return []string{anyKey}
	} else if _, undecorated := signatureOf(b.Names(), b.Node); !undecorated {
		return []string{anyKey}
	}
	var keys []string
	if slices.ContainsFunc(b.Returns, func(r *syntax.Return) bool { return r.Value != nil }) {
		keys = append(keys, taskcode.ReturnKey)
		if def, ok := b.Node.(*syntax.FunctionDef); t.Arguments.Get("multiple_outputs") != nil || ok && def.Returns != nil && t.Decorator != "" {
			keys = append(keys, returnedKeys(b)...)
		}
	}
	for _, push := range t.Pushes() {
		for _, v := range push.Body.Values(push.Key) {
			if key, known := v.Str(); known {
				keys = append(keys, key)
			} else {
				keys = append(keys, anyKey)
			}
		}
	}
	if p.mayPushOutOfSight(t) {
		keys = append(keys, anyKey)
	}
	return keys
}

func returnedKeys(b *taskcode.Body) (keys []string) {
	for _, r := range b.Returns {
		for _, v := range b.Values(r.Value) {
			if v.Doubt != nil || slices.ContainsFunc(v.Fields, func(f dag.Field) bool { return f.Name == "" }) {
				return []string{anyKey}
			}
			for _, f := range v.Fields {
				keys = append(keys, f.Name)
			}
		}
	}
	return keys
}

// mayPushOutOfSight reports whether a task hands its context to code that is not followed, or such code fetches it to push.
func (p *pass) mayPushOutOfSight(t task) bool {
	isContext := func(e syntax.Expr) bool {
		if _, key := taskcode.Entry(e); key != nil {
			name, _ := syntax.StringOf(key)
			return name == "ti" || name == "task_instance"
		}
		return slices.Contains([]string{"ti", "task_instance", "context", "kwargs", "ctx"}, syntax.LastName(e))
	}
	bodies := t.Bodies()
	for _, b := range bodies {
		for _, call := range b.Calls {
			handsOver := slices.ContainsFunc(call.Args, isContext) || slices.ContainsFunc(call.Keywords, func(k *syntax.Keyword) bool { return isContext(k.Value) })
			if handsOver && b.Callee(call) == nil && b.Nested(call) == nil {
				return true
			}
		}
	}
	pushes := func(b *taskcode.Body) bool { return strings.Contains(b.Tree.File.Slice(b.Node.Range()), "xcom_push") }
	return slices.ContainsFunc(t.Callbacks(), pushes) || p.pushesUnseen()
}

// findUnseenPushes reports whether some function that is named, but that no task is seen to run, can push without being handed the context.
func (p *pass) findUnseenPushes() (found bool) {
	reached := map[syntax.Node]bool{}
	for _, r := range p.code.Reached() {
		reached[r.Node] = true
	}
	for _, f := range p.codeFiles() {
		if !strings.Contains(f.tree.File.Text, "xcom_push") {
			continue
		}
		syntax.EachStatement(f.tree, func(statement syntax.Stmt, _ bool) {
			if def, ok := statement.(*syntax.FunctionDef); ok && !reached[def] && len(def.Decorators) == 0 {
				text := f.tree.File.Slice(def.Span)
				canPush := strings.Contains(text, "get_current_context") || strings.Contains(text, "self.ti") || strings.Contains(text, "self.context")
				found = found || canPush && strings.Contains(text, "xcom_push") && p.isNamed(def.Name)
			}
		})
	}
	return found
}

// isNamed reports whether the code has a function's name anywhere but in its definition, or Python calls it unnamed.
func (p *pass) isNamed(function string) bool {
	times := 0
	for _, f := range p.codeFiles() {
		times += strings.Count(f.tree.File.Text, function)
	}
	return times > 1 || strings.HasPrefix(function, "__")
}
