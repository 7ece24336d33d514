package reader

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/source"
)

// A suspect is a call into a library that we know nothing about. Airflow lets
// any code add to the current DAG, or register a new one, without being handed it.
type suspect struct {
	name   string
	place  eval.Place
	origin *eval.Origin
	line   int
	// plain marks a call that is taken to make no tasks.
	plain  bool
	inside *doubts // of the DAG in whose block it ran; nil outside any
}

func (s *session) suspect(name foreignName, callee *eval.Unknown, a *eval.Args) {
	const most = 256
	found := suspect{name: cmp.Or(name.maker(), callee.Display()), place: a.Place, origin: callee.Origin, line: s.line()}
	found.plain = s.isPlain(name)
	if d := s.nearestDoubts(); d != &s.doubts {
		found.inside = d
	}
	isSetting := capitalised(name.last) && hasAnySuffix(name.last, "Config", "Mapping", "Table", "File")
	namesDAG := containsAny(strings.TrimPrefix(name.dotted, name.top), "dag") && !containsAny(name.last, "args", "config", "callback", "alert", "doc")
	switch {
	case generatorOf(name.top) != "" && !isSetting, found.inside == nil && (namesDAG || s.givesGlobals(a)):
		s.cannotTell(s.nearestDoubts(), "%s, which is not modelled, may make tasks or DAGs", found.name)
	case found.inside != nil && len(s.suspects) >= most:
		s.cannotTell(found.inside, "%s, which is not modelled, may make tasks", found.name)
	}
	known := func(old suspect) bool { return old.place == found.place && old.inside == found.inside }
	if len(s.suspects) < most && !slices.ContainsFunc(s.suspects, known) {
		s.suspects = append(s.suspects, found)
	}
}

// isPlain reports a call that nothing connects with Airflow.
func (s *session) isPlain(name foreignName) bool {
	if class, inherited := strings.CutSuffix(name.dotted, "().__init__"); inherited {
		name = nameOf(&eval.Unknown{Name: class})
	}
	caller, _, _ := strings.Cut(s.in.InLibrary(), ".")
	if slices.Contains(s.evaluated, caller) {
		return true // a library that imports Airflow would have been evaluated too
	}
	if !name.direct || containsAny(name.last, "task", "dag", "group", "pipeline", "flow", "factory", "builder", "generator", "job", "step") {
		return false
	}
	isFarFromAirflow := !containsAny(name.dotted, "airflow", "task", "dag", "operator") && !s.mentionsAirflow(s.in.Here().File)
	return capitalised(name.last) || isFarFromAirflow
}

func (s *session) mentionsAirflow(file *source.File) bool {
	mentions, _ := s.repo.Memo("mentions Airflow "+file.Path, func() (any, error) { return containsAny(file.Text, "airflow"), nil })
	return file == s.source || mentions == true
}

func containsAny(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

func (s *session) givesGlobals(a *eval.Args) bool {
	return slices.ContainsFunc(a.Values(), func(v eval.Value) bool {
		dict, ok := v.(*eval.Dict)
		return ok && dict.Lookup("__file__") != nil
	})
}

// judgeSuspects runs once the file has been read. A call inside a DAG's block
// is cleared if its result turned out to be a mere argument, such as a callback.
func (s *session) judgeSuspects(found []*graph) {
	used := sync.OnceValue(s.argumentOrigins)
	lacksDAG := len(found) == 0 || slices.ContainsFunc(s.tasks, func(t *task) bool { return t.graph == nil })
	for _, call := range s.suspects {
		unknown := func(what string) dag.Unknown {
			return s.unknownOn(call.line, call.place, call.name+", which is not modelled, may make "+what)
		}
		isArgument := func() bool {
			return slices.ContainsFunc(s.tasks, func(t *task) bool { return t.place.File == call.place.File && t.place.Contains(call.place.Span) }) ||
				used()[call.place] || used()[call.origin.Place]
		}
		switch {
		case call.inside != nil && (call.plain || isArgument()):
			call.inside.assume(dag.Assumption{Reason: call.name + " is not modelled, and is taken to make no tasks", Place: s.place(call.place)})
		case call.inside != nil:
			call.inside.add(unknown("tasks"))
		case len(s.doubts.unknowns) > 0 || (call.plain && call.place.File != s.source):
		case lacksDAG && !isArgument():
			s.doubts.add(unknown("DAGs"))
		}
	}
}

// argumentOrigins returns where the unknowns among all tasks' arguments came from.
func (s *session) argumentOrigins() map[eval.Place]bool {
	var values []eval.Value
	for _, t := range s.tasks {
		for _, k := range t.call {
			values = append(values, k.Value)
		}
		values = append(values, &t.object.Attrs)
	}
	for _, g := range s.graphs {
		for _, k := range g.args {
			values = append(values, k.Value)
		}
	}
	origins := map[eval.Place]bool{}
	eval.Reach(eval.NewTuple(values...), func(part eval.Value) bool {
		if u, ok := part.(*eval.Unknown); ok {
			origins[u.Origin.Place] = true
		}
		return true
	})
	return origins
}
