package catalog

import (
	"iter"
	"slices"
	"strings"
)

// ContextKeys yields the keys that the context has in any version.
func ContextKeys() iter.Seq[string] { return factNames("context ") }

// DAGKeywords yields the keywords that DAG takes in any version.
func DAGKeywords() iter.Seq[string] { return factNames("dag ") }

func factNames(kind string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range linesFrom(facts, kind) {
			if name, _, _ := strings.Cut(line[len(kind):], "\t"); !yield(name) {
				return
			}
		}
	}
}

// IsFilter reports whether Airflow adds a filter of this name to Jinja's own. Both versions add the same.
func IsFilter(name string) bool {
	return slices.Contains([]string{"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"}, name)
}
