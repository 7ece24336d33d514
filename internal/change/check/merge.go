package check

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
)

// merge compares the sheets of a scope, and adds what was asked about to a report. The pass has no readings of its own.
func (p *pass) merge(sheets []*sheet, report *Report, rebase func(string) string) {
	p.survey(sheets)
	p.noteUnread(sheets)
	sheets = append(slices.Clip(sheets), p.sheet())
	for _, d := range p.standing(sheets) {
		if at := &d.At; p.suppresses(at.Ignored, at.File, at.Rule) {
			report.Summary.Suppressed++
		} else {
			report.Findings = append(report.Findings, at.rebased(rebase))
		}
	}
	counted := map[string]bool{}
	for _, s := range sheets {
		for _, g := range s.Gaps {
			if (p.covers(g.File) || p.covers(g.DAGFile)) && !p.suppresses(nil, g.File, "") {
				report.Unchecked = append(report.Unchecked, Unchecked{rebase(g.File), g.Line, g.Reason})
			}
		}
		for _, file := range s.Files {
			counted[file] = p.covers(file)
		}
		for _, file := range s.Modules {
			if _, known := counted[file]; !known {
				counted[file] = p.scope.paths[filepath.Join(p.Base, file)]
			}
		}
		for _, o := range s.Outlines {
			if p.covers(o.File) {
				report.Summary.DAGs++
			}
		}
	}
	for _, counts := range counted {
		if counts {
			report.Summary.Files++
		}
	}
}

// standing returns one finding for each rule and place that was asked about, however many files come to it.
func (p *pass) standing(sheets []*sheet) (findings []draft) {
	cleared, upgradedBy := map[string]bool{}, map[string][]*sheet{}
	for _, s := range sheets {
		for _, suspicion := range s.Cleared {
			cleared[suspicion] = true
		}
		for _, file := range s.Upgraded {
			upgradedBy[file] = append(upgradedBy[file], s)
		}
	}
	index := map[foundKey]int{}
	for _, s := range sheets {
		for i := range s.Drafts {
			at := &s.Drafts[i].At
			if cleared[s.Drafts[i].Suspicion] || !p.covers(at.File) && !p.covers(at.DAGFile) {
				continue
			}
			if known, isKnown := index[at.key()]; !isKnown {
				index[at.key()], findings = len(findings), append(findings, s.Drafts[i])
			} else if at.Severity.Rank() > findings[known].At.Severity.Rank() {
				findings[known] = s.Drafts[i]
			}
		}
	}
	for i := range findings {
		if at := &findings[i].At; at.Fixes != nil && !p.suitsAll(at, upgradedBy) {
			at.Fixes = nil
		}
	}
	excuseHabits(findings)
	return findings
}

// excuseHabits makes notes of findings that are too many to be slips: they are the way in which their file is meant to work.
func excuseHabits(findings []draft) {
	const fewSlips = 3
	inFile := map[[2]string]int{}
	for _, d := range findings {
		if d.MayBeHabit {
			inFile[[2]string{d.At.Rule, d.At.File}]++
		}
	}
	for i, d := range findings {
		if d.MayBeHabit && inFile[[2]string{d.At.Rule, d.At.File}] > fewSlips {
			findings[i].At.Severity = Note
		}
	}
}

func (s *spot) key() foundKey {
	return foundKey{rule: s.Rule, file: s.File, line: s.Line, column: s.Column}
}

// suitsAll reports whether every DAG file that uses the edited code arrives at the same fixes. One that is
// right for this DAG alone is not shown; [Repair] sees all DAGs at once, and may find one for all.
func (p *pass) suitsAll(at *spot, upgradedBy map[string][]*sheet) bool {
	if !slices.ContainsFunc(p.config.rules, func(r *Rule) bool { return r.Upgrade && r.Name == at.Rule }) {
		return true
	}
	agrees := func(d draft) bool { return d.At.key() == at.key() && reflect.DeepEqual(d.At.Fixes, at.Fixes) }
	users := upgradedBy[at.File]
	if len(users) < 2 {
		return true
	}
	// A function that tasks run concerns only the files whose tasks run it.
	if runners := slices.DeleteFunc(slices.Clone(users), func(s *sheet) bool { return !s.runs(at) }); len(runners) > 0 {
		users = runners
	}
	return !slices.ContainsFunc(users, func(s *sheet) bool { return !slices.ContainsFunc(s.Drafts, agrees) })
}

// rebased returns the finding with the report's paths, and leaves the sheet as it is.
func (s spot) rebased(rebase func(string) string) Finding {
	f := s.Finding
	f.File, f.Route, f.Fixes = rebase(f.File), slices.Clone(f.Route), slices.Clone(f.Fixes)
	for i := range f.Route {
		f.Route[i].File = rebase(f.Route[i].File)
	}
	for i := range f.Fixes {
		edits := slices.Clone(f.Fixes[i].Edits)
		for j := range edits {
			edits[j].File = rebase(edits[j].File)
		}
		f.Fixes[i].Edits = edits
	}
	return f
}

// noteUnread names the paths that were asked about and in which nothing was read.
func (p *pass) noteUnread(sheets []*sheet) {
	unread := maps.Clone(p.scope.paths)
	for _, s := range sheets {
		for _, file := range slices.Concat(s.Files, s.Modules) {
			if len(unread) == 0 {
				return
			}
			for path := range pathsUp(filepath.Join(p.Base, file)) {
				delete(unread, path)
			}
		}
	}
	for path := range unread {
		if file, err := filepath.Rel(p.Base, path); err == nil {
			p.leave(filepath.ToSlash(file), 0, "Airflow would parse no file here, and no DAG file imports one")
		}
	}
}
