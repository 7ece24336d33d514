package check

import (
	"cmp"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/repo"
	"dagwright/internal/taskcode"
)

func lateBinding() *Rule {
	return &Rule{
		Name: "late-binding", Severity: Error,
		Summary: "A task's callable reads a variable that a loop, or a later line, has changed by the time the task runs.",
		Why:     "Every task that the loop made sees the last value, so they all do the same work and succeed.",
		Fix:     "Pass the value in: with op_kwargs, as an argument of the @task call, or as a default (lambda table=table: ...).",
		find:    findLateBindings,
	}
}

// A capture is a callable's use of a variable that a loop changes.
type capture struct {
	name *syntax.Name
	loop syntax.Span
}

func findLateBindings(p *pass) {
	type lastValue struct {
		dagFile, value string
		name           *syntax.Name
	}
	type capturesIn struct{ function syntax.Node }
	captures := map[syntax.Node][]capture{}
	firstToSee := map[lastValue]*dag.Task{}
	for t := range p.tasks() {
		for _, b := range append(t.Callbacks(), t.Callable()) {
			if b == nil {
				continue
			}
			if _, known := captures[b.Node]; !known {
				captures[b.Node] = repo.Once(p.Repo.Files, capturesIn{b.Node}, func() []capture {
					return capturesOf(b, perTree(p, "loops", b.Tree, func() []syntax.Node { return loopsIn(b.Tree) }))
				})
				if name := reassigned(t, b); name != nil {
					p.report(reachedFrom(t, b.Place(name)), "%s is read when the task runs, and by then it has been set again for a later task", name.ID)
				}
			}
			for _, c := range captures[b.Node] {
				madeInLoop := madeIn(t, b.File, c.loop)
				if !madeInLoop && !c.loop.Contains(b.Node.Range()) {
					continue
				}
				value, _ := b.Function.Lookup(c.name.ID)
				key := lastValue{t.DAG.File, value.String(), c.name}
				first := cmp.Or(firstToSee[key], t.Task)
				firstToSee[key] = first
				// Two tasks from one turn of the loop prove nothing: it must have gone round.
				wentRound := first != t.Task && (first.Place == t.Place || !madeInLoop)
				turnsUnknown := !value.Known() && !t.DAG.Complete
				if wentRound || turnsUnknown {
					p.report(reachedFrom(t, b.Place(c.name)), "%s is read when the task runs, after the loop has ended, so every task sees its last value", c.name.ID)
				}
			}
		}
	}
}

func madeIn(t task, file string, loop syntax.Span) bool {
	inside := func(at dag.Place) bool {
		return at.File == file && loop.Contains(syntax.Span{Start: at.Start, End: at.End})
	}
	return inside(t.Place) || slices.ContainsFunc(t.Route, inside)
}

func loopsIn(tree *syntax.Module) (loops []syntax.Node) {
	syntax.Inspect(tree, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.For, *syntax.While, *syntax.ListComp, *syntax.SetComp, *syntax.DictComp, *syntax.GeneratorExp:
			loops = append(loops, n)
		}
		return true
	})
	return loops
}

// capturesOf finds the first use of each variable that one of these loops changes, in a function and in those of its file that it names.
func capturesOf(b *taskcode.Body, loops []syntax.Node) (captures []capture) {
	if loops == nil {
		return nil
	}
	names, seen := b.Names(), map[*resolve.Binding]bool{}
	for uses := names.Free(b.Node); len(uses) > 0; uses = uses[1:] {
		variable, before := names.Binding(uses[0]), len(captures)
		if seen[variable] {
			continue
		}
		seen[variable] = true
		for _, loop := range loops {
			if variable.Scope.Node.Range().Contains(loop.Range()) && (turn{names, loop, map[*resolve.Binding]bool{}}).changes(variable) {
				captures = append(captures, capture{uses[0], loop.Range()})
			}
		}
		if helper, ok := variable.Binders[0].Node.(*syntax.FunctionDef); ok && len(captures) == before {
			uses = append(uses, names.Free(helper)...)
		}
	}
	return captures
}

// A turn tells which variables differ from one turn of a loop to the next.
type turn struct {
	names *resolve.Module
	loop  syntax.Node
	asked map[*resolve.Binding]bool
}

// changes reports whether the loop sets a variable to something that depends on the turn.
func (t turn) changes(variable *resolve.Binding) bool {
	if variable == nil || t.asked[variable] {
		return false
	}
	t.asked[variable] = true
	setAfresh := false
	for _, binder := range variable.Binders {
		if !t.loop.Range().Contains(binder.Node.Range()) {
			continue
		}
		statement, _ := resolve.Enclosing[syntax.Stmt](t.names, binder.Node)
		if variable.Scope.Node == t.loop || statement == t.loop { // the loop's own variable
			return true
		}
		var source syntax.Node = statement
		if value := binder.Value(); value != nil {
			source = value
		} else if inner, ok := statement.(*syntax.For); ok {
			source = inner.Iter
		}
		_, isAugmented := statement.(*syntax.AugAssign)
		_, isCall := source.(*syntax.Call)
		_, inWhile := t.loop.(*syntax.While) // as in table = tables.pop()
		accumulates := isAugmented || slices.ContainsFunc(variable.Uses, func(use *syntax.Name) bool { return binder.Value() != nil && source.Range().Contains(use.Span) })
		if accumulates && !setAfresh || inWhile && isCall || t.reads(source) || t.decides(statement) {
			return true
		}
		setAfresh = true
	}
	return false
}

// reads reports whether some code uses a variable that the loop changes.
func (t turn) reads(n syntax.Node) bool {
	return slices.ContainsFunc(t.names.UsesIn(n.Range()), func(use *syntax.Name) bool {
		variable := t.names.Binding(use)
		return variable != nil && !n.Range().Contains(variable.Scope.Node.Range()) && t.changes(variable)
	})
}

// decides reports whether it depends on the turn which branch of an if sets a variable.
func (t turn) decides(statement syntax.Stmt) bool {
	condition, ok := t.names.Parent(statement).(*syntax.If)
	return ok && condition.Else != nil && t.loop.Range().Contains(condition.Span) && t.reads(condition.Test)
}

// reassigned finds a loop that was written out by copying: a variable is set, a task's function reads it, and after
// that task it is set to something else for another function.
func reassigned(t task, b *taskcode.Body) *syntax.Name {
	if t.Place.File != b.File {
		return nil
	}
	names := b.Names()
	for _, use := range names.Free(b.Node) {
		variable := names.Binding(use)
		next := slices.IndexFunc(variable.Binders, func(by resolve.Binder) bool { return by.End() > b.Node.Range().Start })
		if next < 1 {
			continue
		}
		own, last := variable.Binders[next-1], variable.Binders[len(variable.Binders)-1]
		_, ownIsAssigned := own.Parent.(*syntax.Assign)
		again, lastIsAssigned := last.Parent.(*syntax.Assign)
		if !ownIsAssigned || !lastIsAssigned || again.Start < t.Place.End || names.Parent(own.Parent) != names.Parent(again) {
			continue
		}
		first, second := b.Tree.File.Slice(own.Value().Range()), b.Tree.File.Slice(again.Value.Range())
		buildsOnFirst := slices.ContainsFunc(variable.Uses, func(n *syntax.Name) bool { return again.Contains(n.Span) })
		readLater := slices.ContainsFunc(variable.Uses, func(n *syntax.Name) bool { return n.Start > again.End && isDeferred(names, n, variable) })
		if first != second && first != "None" && !buildsOnFirst && readLater {
			return use
		}
	}
	return nil
}

// isDeferred reports whether a use lies in a function within its variable's scope.
func isDeferred(names *resolve.Module, use *syntax.Name, variable *resolve.Binding) bool {
	def, inDef := resolve.Enclosing[*syntax.FunctionDef](names, use)
	_, inLambda := resolve.Enclosing[*syntax.Lambda](names, use)
	return inLambda || inDef && syntax.Node(def) != variable.Scope.Node
}
