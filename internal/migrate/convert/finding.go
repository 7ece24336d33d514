package convert

import (
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

// A finding is something in the source that concerns whichever tasks and DAGs reach it.
type finding struct {
	module *module
	span   syntax.Span
	// Either it blocks, with a reason and advice, or it is a need.
	blocker        Blocker
	need           need
	subject        string
	reason, advice string
	// canBridge is set if the original code would work on the bridge.
	canBridge bool
	// unlessDAG is the one DAG, if any, that it does not block.
	unlessDAG string
}

// A need is what a piece of code counts on. Its finding's subject names the thing.
type need string

const (
	needVariable    need = "variable"
	needConnection  need = "connection"
	needUnlisted    need = "unlisted"     // a Variable or connection whose name is worked out at this place
	needLoadedGraph need = "loaded-graph" // the subject says what is not known until then
	needSecret      need = "secret"
	needWorker      need = "worker" // a path or environment variable that Airflow's installation had
	needKeyFile     need = "key-file"
	needHistory     need = "history" // a date of the last successful run
	needDates       need = "dates"
	needConf        need = "conf"
	needParams      need = "params"
	needAirflow2    need = "airflow-2" // only that version has it
	needVersion     need = "version"   // the versions differ on it
	needContext     need = "context"   // a call of get_current_context
	needProvider    need = "provider"  // a package that the task needs if it is bridged
	needDatabase    need = "database"  // a connection whose type is not known, and must be one that is translated
	needAutomation  need = "automation"
)

func blocks(kind Blocker, subject, reason, advice string) finding {
	return finding{blocker: kind, subject: subject, reason: reason, advice: advice}
}

func (f *finding) blocks(flow *Flow) bool { return f.blocker != "" && f.unlessDAG != flow.DAGID }

func needs(kind need, subject string) finding { return finding{need: kind, subject: subject} }

func (m *module) block(n syntax.Node, kind Blocker, subject, reason, advice string) {
	m.note(n, blocks(kind, subject, reason, advice))
}

func (m *module) note(n syntax.Node, found ...finding) {
	for _, f := range found {
		f.module, f.span = m, n.Range()
		m.findings = append(m.findings, &f)
	}
}

// A reach gathers the findings in some code, and in all the definitions that it mentions.
type reach struct {
	*converter
	// ownTask keeps it out of the code that declares other tasks.
	ownTask bool
	// avoidsCallbacks keeps it out of what is given as a callback.
	avoidsCallbacks bool
	seen            map[any]bool
	found           []*finding
}

func (c *converter) newReach(ownTask bool) *reach {
	return &reach{converter: c, ownTask: ownTask, seen: map[any]bool{}}
}

func (r *reach) visit(m *module, span syntax.Span) {
	type visited struct {
		*module
		syntax.Span
	}
	if m == nil || r.seen[visited{m, span}] {
		return
	}
	r.seen[visited{m, span}] = true
	for _, f := range m.findings {
		if span.Contains(f.span) && !r.seen[f] && !r.avoids(m, f.span) {
			r.seen[f], r.found = true, append(r.found, f)
		}
	}
	for _, use := range m.UsesIn(span) {
		if r.avoids(m, use.Span) {
			continue
		}
		b, _, whole := r.definition(m, use)
		if whole != nil {
			r.visit(whole, syntax.Span{End: len(whole.Tree.File.Text)})
		}
		if imported := m.binding(use); imported != nil && imported != b {
			r.follow(imported)
		}
		if b != nil {
			r.follow(b)
		}
	}
}

func (r *reach) avoids(m *module, span syntax.Span) bool {
	if !r.avoidsCallbacks {
		return false
	} else if m.callbacks == nil {
		m.callbacks = map[syntax.Span]bool{}
	}
	inCallback, known := m.callbacks[span]
	if !known {
		inCallback = m.isInCallback(span)
		m.callbacks[span] = inCallback
	}
	return inCallback
}

func (m *module) isInCallback(span syntax.Span) bool {
	for n := m.NodeAt(span); n != nil; n = m.Parent(n) {
		name := ""
		switch n := n.(type) {
		case *syntax.Keyword:
			name = n.Name
		case *syntax.Dict:
			if at := slices.IndexFunc(n.Values, func(v syntax.Expr) bool { return v.Range().Contains(span) }); at >= 0 {
				name, _ = syntax.StringOf(n.Keys[at])
			}
		}
		if isCallback(dag.Argument{Name: name}) {
			return true
		}
	}
	return false
}

// visitArgument goes to where an argument is written, and into the functions that it holds.
func (r *reach) visitArgument(a dag.Argument) {
	a.Value.Walk(func(v dag.Value) bool {
		if v.Code != nil {
			if m, span := r.at(v.Code.Place); m != nil {
				r.visit(m, syntax.Extent(m.NodeAt(span)))
			}
		}
		return true
	})
	if a.Via == dag.ViaDefaultArgs && a.Written != a.Place {
		r.visit(r.at(a.Written))
	}
}

func (r *reach) follow(b *binding) {
	if r.seen[b] {
		return
	}
	r.seen[b] = true
	for _, binder := range b.Binders {
		if _, isParameter := binder.Node.(*syntax.Arg); isParameter {
			continue
		}
		span := syntax.Extent(binder.Node)
		switch holder := binder.Parent.(type) {
		case *syntax.Assign, *syntax.AnnAssign, *syntax.AugAssign:
			span = holder.Range()
		}
		if !r.ownTask || !slices.ContainsFunc(b.module.declared, span.Contains) {
			r.visit(b.module, span)
		}
	}
}

func has(found []*finding, kind need) bool {
	return slices.ContainsFunc(found, func(f *finding) bool { return f.need == kind })
}

// subjects returns what the findings of one kind name, sorted.
func subjects(found []*finding, kind need) []string {
	var names []string
	for _, f := range found {
		if f.need == kind {
			names = append(names, f.subject)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
