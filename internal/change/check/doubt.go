package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// This file keeps doubt local: what is not known hides only what depends on it, and what is assumed is checked and named.

// atMost keeps a finding here from being more severe than limit, unless the project sets the rule's severity.
func (at site) atMost(limit Severity) site {
	if at.limit == "" || limit.Rank() < at.limit.Rank() {
		at.limit = limit
	}
	return at
}

// probable is for a fault that something out of sight may prevent.
func (at site) probable(when bool) site {
	if when {
		return at.atMost(Warning)
	}
	return at
}

// assuming makes a finding here say what it rests on, if that is anything.
func (at site) assuming(reason string) site {
	if at.assumption == "" {
		at.assumption = reason
	}
	return at.probable(reason != "")
}

// inShapeOf is for a fault that rests on the tasks and edges of a DAG.
func (at site) inShapeOf(d *dag.DAG) site {
	return at.assuming(dag.Deciding(d.Assumptions)).probable(!d.Complete)
}

func (f *found) severity() Severity {
	if f.at.limit != "" && !f.rule.severityIsSet && f.at.limit.Rank() < f.rule.Severity.Rank() {
		return f.at.limit
	}
	return f.rule.Severity
}

// assumed returns a value as it is under its assumption, and that assumption. It fails for one that is not known.
func assumed(v dag.Value) (_ dag.Value, reason string, known bool) {
	if v.Doubt == nil || v.Doubt.Kind != dag.DoubtAssumed {
		return v, "", v.Doubt == nil
	}
	reason, v.Doubt = v.Doubt.Reason, nil
	return v, reason, v.Kind != dag.KindUnknown
}

// settled reports whether a DAG's tasks and edges are the same under any settings.
func settled(d *dag.DAG) bool { return d.Complete && dag.Deciding(d.Assumptions) == "" }

// lacksTask reports whether a DAG has no task or group with this id, and the code that was not followed is unlikely to make one.
func (p *pass) lacksTask(d *dag.DAG, id string) bool {
	return lacksTask(d, id, func() []string { return p.possibleIDs(d) })
}

func lacksTask(d *dag.DAG, id string, possibleIDs func() []string) bool {
	switch {
	case d.Task(id) != nil || hasGroup(d, id):
		return false
	case settled(d):
		return true
	case !d.Complete && !isNearATask(d, id): // a library may have made it
		return false
	}
	own := id[strings.LastIndexByte(id, '.')+1:]
	return !slices.ContainsFunc(possibleIDs(), func(pattern string) bool {
		matches, _ := path.Match(pattern, own) // a malformed pattern is no id
		return matches
	})
}

// possibleIDs lists the ids that a DAG's source could give to tasks under other conditions, with * for any text.
func (p *pass) possibleIDs(d *dag.DAG) []string {
	patterns, known := p.idPatterns[d]
	if known {
		return patterns
	}
	for _, t := range d.Tasks {
		if strings.Contains(t.ID, "<") {
			pattern := unknownAsWildcard(t.ID)
			patterns = append(patterns, pattern[strings.LastIndexByte(pattern, '.')+1:])
		}
	}
	// Where a condition is unknown both ways were taken, so only an assumption or an early end leaves code out.
	if dag.Deciding(d.Assumptions) != "" || !p.finished(d) {
		patterns = append(patterns, p.writtenIDs(d)...)
	}
	p.idPatterns[d] = patterns
	return patterns
}

// unknownAsWildcard puts * for all from the first part of an id that is not known to the last.
func unknownAsWildcard(id string) string {
	first, last := strings.IndexByte(id, '<'), strings.LastIndexByte(id, '>')
	if first < 0 || last < first {
		return id
	}
	return id[:first] + "*" + id[last+1:]
}

// finished reports whether a DAG's file was read to its end.
func (p *pass) finished(d *dag.DAG) bool { return p.readingOf(d).Finished }

func (p *pass) readingOf(d *dag.DAG) *reader.Reading {
	i, _ := slices.BinarySearchFunc(p.Readings, d.File, func(r *reader.Reading, file string) int { return strings.Compare(r.File, file) })
	return p.Readings[min(i, len(p.Readings)-1)]
}

// writtenIDs lists the patterns of the ids, in the files that make a DAG's tasks, that rest on an assumption or were not reached.
func (p *pass) writtenIDs(d *dag.DAG) (patterns []string) {
	files, open := []string{d.File}, slices.Clone(p.readingOf(d).Choices)
	for _, t := range d.Tasks {
		files = append(files, t.Place.File)
		if id := t.Arguments.Get("task_id"); id != nil && !id.Value.Known() {
			open = append(open, t.Place)
		}
	}
	// Code that did not run may call any function, and so may reach any id.
	anyMayRun, unreached := !p.finished(d), []string(nil)
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		tree := p.Module(file)
		if tree == nil {
			return []string{"*"}
		}
		isOpen := func(n syntax.Node) bool {
			return slices.ContainsFunc(open, func(at dag.Place) bool {
				return at.File == file && at.Start <= n.Range().Start && n.Range().End <= at.End
			})
		}
		syntax.Inspect(tree, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.FunctionDef:
				if n.Decorators != nil {
					patterns = append(patterns, n.Name, n.Name+"__*")
				}
			case *syntax.Call:
				switch id := cmp.Or(n.Argument(-1, "task_id"), n.Argument(-1, "group_id")); {
				case id == nil:
					anyMayRun = anyMayRun || isOpen(n) && isUsersName(tree, n.Func)
				case isOpen(n):
					patterns = append(patterns, idPattern(id))
				default:
					unreached = append(unreached, idPattern(id))
				}
			}
			return true
		})
	}
	if anyMayRun {
		patterns = append(patterns, unreached...)
	}
	return patterns
}

// isUsersName reports a name that is neither Python's nor Airflow's.
func isUsersName(tree *syntax.Module, e syntax.Expr) bool {
	top, _, _ := strings.Cut(resolve.Of(tree).Qualified(e), ".")
	return top != "airflow" && top != "builtins" && !repo.IsStandard(top)
}

func idPattern(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.JoinedStr:
		var pattern strings.Builder
		for _, part := range e.Values {
			pattern.WriteString(idPattern(part))
		}
		return pattern.String()
	case *syntax.BinOp:
		if e.Op == syntax.Add {
			return idPattern(e.Left) + idPattern(e.Right)
		}
	}
	if text, ok := syntax.StringOf(e); ok {
		return text
	}
	return "*"
}
