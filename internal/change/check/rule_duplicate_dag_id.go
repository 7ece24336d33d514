package check

import (
	"path"
	"slices"
	"strings"

	"dagwright/internal/repo"
)

func duplicateDAGID() *Rule {
	return &Rule{
		Name: "duplicate-dag-id", Severity: Error,
		Summary: "Two files make a DAG with the same id.",
		Why:     "Airflow keeps whichever it parsed last, so the DAG's tasks change from one parse to the next.",
		Fix:     "Rename one, or remove the copy. A file that imports a DAG from another makes it too.",
		compare: findDuplicateDAGIDs,
	}
}

func findDuplicateDAGIDs(s *survey) {
	type key struct{ deployment, id string }
	sure := slices.DeleteFunc(slices.Clone(s.dags), func(d *outline) bool { return strings.Contains(d.ID, "<") || d.IDIsOpen || d.Assumption != "" })
	alike := map[key][]*outline{}
	for _, d := range sure {
		k := key{repo.Deployment(d.File), d.ID}
		alike[k] = append(alike[k], d)
	}
	for _, d := range sure {
		same := alike[key{repo.Deployment(d.File), d.ID}]
		i := slices.IndexFunc(same, func(other *outline) bool { return other != d })
		if i < 0 {
			continue
		}
		at, isOneCall := d.At.site(), same[i].At.key() == d.At.key()
		if isOneCall && d.At.File == d.File {
			continue // the other file imports this one
		} else if isOneCall { // both come from one factory, so the fault is in each file that asks it for this id
			at = d.AtLine.site().probable(d.At.File == same[i].File)
		}
		s.report(at, "the DAG id %q is also used by %s", d.ID, path.Base(same[i].File))
	}
}
