package check

import (
	"maps"
	"slices"

	"dagwright/internal/dag"
)

// A sheet is all that is kept of a pass. It is plain data, so it can be stored. All but its ids are masked.
// Its paths are those of the reading.
type sheet struct {
	// Files are those that Airflow would parse, and Modules the others that they evaluated.
	Files, Modules []string
	Drafts         []draft
	// Cleared are the suspicions that this pass has shown to be unfounded.
	Cleared []string
	Gaps    []gap
	// Upgraded are the files that the rules of the upgrade looked at.
	Upgraded []string
	// Run are the functions in those that its tasks run.
	Run []extent

	Outlines []outline
	Links    []link
	// MayHideDAGs is set if it may make more DAGs than were seen. Unloadable are the files that would if they loaded.
	MayHideDAGs bool
	Unloadable  []string
}

// An extent is some lines of a file.
type extent struct {
	File        string
	First, Last int
}

func (s *sheet) runs(at *spot) bool {
	return slices.ContainsFunc(s.Run, func(e extent) bool { return e.File == at.File && e.First <= at.Line && at.Line <= e.Last })
}

// A spot is a site as a report shows it.
type spot struct {
	Finding
	DAGFile string
	// Ignored are the rules that comments suppress here.
	Ignored []string
}

// A draft is a finding that other files may yet change.
type draft struct {
	At spot
	// Suspicion, if set, drops the finding when any file clears it.
	Suspicion  string
	MayBeHabit bool
}

// A gap is something unchecked, and the DAG file that comes to it.
type gap struct {
	Unchecked
	DAGFile string
}

func (p *pass) sheet() *sheet {
	s := &sheet{}
	for _, f := range p.found {
		at := p.spotOf(f.at)
		at.Rule, at.Severity, at.Message = f.rule.Name, f.severity(), p.masker().Text(f.message)
		at.Fixes, at.DAGs = p.describeFixes(f), slices.Sorted(maps.Keys(f.dags))
		s.Drafts = append(s.Drafts, draft{at, f.at.suspicion, f.mayBeHabit})
	}
	p.noteUnknowns()
	p.noteAssumed()
	p.noteIdleComments()
	for _, g := range p.gaps {
		g.Reason = p.masker().Text(g.Reason)
		s.Gaps = append(s.Gaps, g)
	}
	for _, f := range p.modules() {
		if f.File != f.dagFile {
			s.Modules = append(s.Modules, f.File)
		}
	}
	for _, reading := range p.Readings {
		s.Files = append(s.Files, reading.File)
	}
	if p.crossing != nil {
		s.Upgraded = p.crossing.lookedAt()
		for _, function := range p.crossing.flow().Run {
			s.Run = append(s.Run, extent{function.File, function.Line, p.tree(function.File).File.Line(function.End)})
		}
	}
	p.outline(s)
	s.Cleared = slices.Sorted(maps.Keys(p.cleared))
	return s
}

func (p *pass) spotOf(at site) spot {
	if at.shown != nil {
		return *at.shown
	}
	shown := spot{Finding: Finding{File: at.File, Line: at.Line, Column: max(1, at.Column)}, DAGFile: at.dagFile, Ignored: p.ignoredAt(at.Place)}
	p.excerpt(&shown.Finding, at.Place)
	for _, step := range at.route {
		shown.Route = append(shown.Route, dag.Place{File: step.File, Line: step.Line})
	}
	return shown
}

// site lets a rule that compares files report here.
func (s *spot) site() site {
	return site{Place: dag.Place{File: s.File, Line: s.Line, Column: s.Column}, dagFile: s.DAGFile, shown: s}
}

func (p *pass) noteUnknowns() {
	told := map[[2]string]bool{}
	for _, f := range p.found {
		told[[2]string{f.at.dagFile, f.message}] = true
	}
	for _, u := range p.Unknowns {
		// A fault that is a finding need not be told twice, unless it also stopped the reading.
		if u.DAG == "" || !told[[2]string{u.File, u.Reason}] {
			p.leave(u.File, u.Line, u.Reason)
		}
	}
}

func (p *pass) noteAssumed() {
	for _, d := range p.DAGs {
		if assumption := dag.Deciding(d.Assumptions); d.Complete && assumption != "" {
			p.leave(d.File, d.Line, "the DAG was checked only in the shape that it has if "+assumption+"; give --var or --env for another")
		}
	}
}
