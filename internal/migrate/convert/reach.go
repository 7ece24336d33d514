package convert

import (
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

// A reach gathers the findings in some code, and in all the definitions that it mentions.
type reach struct {
	*converter
	bounds
	seen  map[*finding]bool
	found []*finding
}

type bounds struct {
	// ownTask keeps it out of the code that declares other tasks.
	ownTask bool
	// avoidsCallbacks keeps it out of what is given as a callback.
	avoidsCallbacks bool
}

// A stop is a span of code or a variable, with the stops that it leads to. Most tasks
// reach much the same code, so the converter keeps its stops for all of them.
type stop struct {
	stopKey
	passedBy *reach // the latest
	next     []*stop
	isKnown  bool // next has been worked out
}

type stopKey struct {
	bounds
	module   *module
	span     syntax.Span
	variable *binding // or else the two above
}

func (c *converter) newReach(ownTask bool) *reach {
	return &reach{converter: c, bounds: bounds{ownTask: ownTask}, seen: map[*finding]bool{}}
}

func (r *reach) stopAt(key stopKey) *stop {
	key.bounds = r.bounds
	if r.stops[key] == nil {
		r.stops[key] = &stop{stopKey: key}
	}
	return r.stops[key]
}

func (r *reach) visit(m *module, span syntax.Span) {
	if m != nil {
		r.pass(r.stopAt(stopKey{module: m, span: span}))
	}
}

func (r *reach) pass(s *stop) {
	if s.passedBy == r {
		return
	}
	s.passedBy = r
	if s.module != nil {
		for _, f := range s.module.findings {
			if s.span.Contains(f.span) && !r.seen[f] && !r.avoids(s.module, f.span) {
				r.seen[f], r.found = true, append(r.found, f)
			}
		}
	}
	switch {
	case s.isKnown:
	case s.variable != nil:
		s.next, s.isKnown = r.bindersOf(s.variable), true
	default:
		s.next, s.isKnown = r.mentionedIn(s.module, s.span), true
	}
	for _, next := range s.next {
		r.pass(next)
	}
}

func (r *reach) mentionedIn(m *module, span syntax.Span) (stops []*stop) {
	for _, use := range m.UsesIn(span) {
		if r.avoids(m, use.Span) {
			continue
		}
		b, _, whole := r.definition(m, use)
		if whole != nil {
			stops = append(stops, r.stopAt(stopKey{module: whole, span: syntax.Span{End: len(whole.Tree.File.Text)}}))
		}
		if imported := m.binding(use); imported != nil && imported != b {
			stops = append(stops, r.stopAt(stopKey{variable: imported}))
		}
		if b != nil {
			stops = append(stops, r.stopAt(stopKey{variable: b}))
		}
	}
	return stops
}

func (r *reach) bindersOf(b *binding) (stops []*stop) {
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
			stops = append(stops, r.stopAt(stopKey{module: b.module, span: span}))
		}
	}
	return stops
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
