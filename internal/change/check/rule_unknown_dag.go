package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/prose"
)

func unknownDAG() *Rule {
	return &Rule{
		Name: "unknown-dag", Severity: Warning,
		Summary: "A trigger, external sensor or marker names a DAG that no file makes, or a task that its DAG lacks.",
		Why:     "The trigger fails when it runs, and the sensor waits until it times out.",
		Fix:     "Fix the id. If the DAG comes from another repository, ignore the finding with a comment.",
		compare: findUnknownDAGs,
	}
}

func findUnknownDAGs(s *survey) {
	links := slices.DeleteFunc(slices.Clone(s.links), func(l *link) bool {
		target, exists := s.byID[l.Target().DAG]
		isAmbiguous := s.byID[l.Owner().DAG] == nil || exists && target == nil
		return l.Assumed || l.Target().DAG == "" || isAmbiguous
	})
	present, absent := map[string]*dag.DAG{}, map[string]bool{}
	for _, l := range links {
		if id := l.Target().DAG; s.byID[id] == nil {
			absent[id] = true
		} else if present[id] == nil {
			present[id] = s.byID[id].shape()
		}
	}
	// So many are no slips: this is one of several repositories on its Airflow.
	const fewSlips = 3
	othersExist := len(absent) > fewSlips && 4*len(absent) > len(present)
	for _, l := range links {
		at, target := l.At.site(), l.Target()
		if l.IsOwnCode {
			continue
		} else if d := present[target.DAG]; d != nil {
			isOnlyAGroup := !l.AsksForGroup && d.Task(target.Task) == nil && hasGroup(d, target.Task)
			if target.Task != "" && (isOnlyAGroup || lacksTask(d, target.Task, s.byID[d.ID].Possible.ids)) {
				s.report(at.inShapeOf(d), "this %s names %s", l.Kind, noSuchTask(d, target.Task))
			}
		} else if othersExist || s.mayMakeDAG(target.DAG, l.At.DAGFile) {
			s.skip(at, "the DAG %q is not among those that were read", target.DAG)
		} else if meant, near := prose.Nearest(target.DAG, slices.Sorted(maps.Keys(s.byID))); near {
			s.report(at, "this %s names the DAG %q, which no file here makes; did you mean %q?", l.Kind, target.DAG, meant)
		} else {
			s.report(at, "this %s names the DAG %q, which no file here makes", l.Kind, target.DAG)
		}
	}
}

// mayMakeDAG reports whether a file that was not read in full, or that other settings change, may make a DAG with this id.
func (s *survey) mayMakeDAG(id, asker string) bool {
	mentions := func(file string) bool {
		source := s.sourceOf(file)
		return source == nil || file != asker && strings.Contains(source.Text, id) || strings.Contains(file, id)
	}
	hides := func(one *sheet) bool { return one.MayHideDAGs || slices.ContainsFunc(one.Unloadable, mentions) }
	mayBe := func(d *outline) bool {
		matches, _ := path.Match(unknownAsWildcard(d.ID), id) // a malformed pattern is no id
		_, near := prose.Nearest(id, []string{d.ID})
		return matches || near && d.IDIsOpen || !d.isSettled() && mentions(d.File)
	}
	return len(s.Unknowns) > 0 || slices.ContainsFunc(s.sheets, hides) || slices.ContainsFunc(s.dags, mayBe)
}
