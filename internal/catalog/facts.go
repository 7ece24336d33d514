package catalog

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Each line of facts is a kind and a name, a lifetime, and perhaps a value.
//
//go:embed facts.tsv
var facts string

func fact(kind, name string) (lifetime Lifetime, value string) {
	key := kind + " " + name + "\t"
	line, _, _ := strings.Cut(from(facts, key), "\n")
	if !strings.HasPrefix(line, key) {
		return "", ""
	}
	return splitFact(strings.TrimSuffix(line, "\r"))
}

// smallFacts indexes a kind of which there are few, and which is asked of every argument or parameter.
func smallFacts(kind string) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		lines := map[string]string{}
		for line := range linesFrom(facts, kind+" ") {
			name, _, _ := strings.Cut(line[len(kind)+1:], "\t")
			lines[name] = line
		}
		return lines
	})
}

var contextFacts, dagFacts = smallFacts("context"), smallFacts("dag")

func splitFact(line string) (Lifetime, string) {
	_, rest, _ := strings.Cut(line, "\t")
	lifetime, value, _ := strings.Cut(rest, "\t")
	return Lifetime(lifetime), value
}

// ContextKey returns the releases whose tasks get a key in their context. If always is false,
// only callbacks or some kinds of run get it.
func ContextKey(name string) (lifetime Lifetime, always bool) {
	lifetime, when := splitFact(contextFacts()[name])
	return lifetime, when == "always"
}

// Module returns the releases that have a module of Airflow or of a catalogued provider, if only as an old name.
func Module(dotted string) Lifetime {
	lifetime, _ := fact("module", abbreviate(dotted))
	return lifetime
}

// DAGKeyword returns the releases whose DAG takes a keyword.
func DAGKeyword(name string) Lifetime {
	lifetime, _ := splitFact(dagFacts()[name])
	return lifetime
}

// Default returns the latest value that v has had for a setting such as "scheduler.catchup_by_default", as
// Python prints it. It is "" if v lacks the setting, or if all releases agree on it.
func (v Version) Default(setting string) (value string) {
	newest := -1
	for line := range linesOf(facts, "default "+setting) {
		if lifetime, recorded := splitFact(line); v.Has(lifetime) && lifetime.start() > newest {
			newest, value = lifetime.start(), recorded
		}
	}
	return value
}

// CatchesUp reports whether a DAG that does not give catchup is known to run the intervals that it missed.
func (v Version) CatchesUp() bool { return v.Default("scheduler.catchup_by_default") == "True" }

// RunsDaily reports whether a DAG that gives no schedule is known to run every day.
func (v Version) RunsDaily() bool { return strings.HasPrefix(v.Default("DAG.schedule"), "1 day") }

// DatesByInterval reports whether a scheduled run is known to be dated at the start of the interval that has just ended.
func (v Version) DatesByInterval() bool {
	return v != 0 && v.Default("scheduler.create_cron_data_intervals") != "False"
}

// IgnoresByGlob reports whether .airflowignore is known to hold globs, and not regular expressions.
func (v Version) IgnoresByGlob() bool { return v.Default("core.dag_ignore_file_syntax") == "glob" }

// LostOption reports whether code can no longer read an option such as "core.sql_alchemy_conn", and returns its new name, if any.
func LostOption(name string) (successor string, isLost bool) {
	lifetime, successor := fact("option", name)
	return successor, lifetime.Ended()
}

// RefusesAsset reports whether a provider of the newest Airflow refuses an asset's URI, for want of a host or for the length of its path.
func RefusesAsset(uri string) bool {
	scheme, rest, _ := strings.Cut(uri, "://")
	_, shapes := fact("scheme", strings.ToLower(scheme))
	rest = rest[:strings.IndexAny(rest+"?", "?#")]
	const mostParts = 5 // that were tried
	shape := strconv.Itoa(min(strings.Count(strings.TrimRight(rest, "/"), "/"), mostParts))
	if rest != "" && rest[0] != '/' {
		shape = "h" + shape
	}
	return shapes != "" && scheme != uri && !slices.Contains(strings.Split(shapes, ","), shape)
}

// Floor returns the least release of a library that the newest Airflow can be installed with, or "".
func Floor(distribution string) string {
	_, release := fact("floor", strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(distribution)))
	return release
}

// Ceilings yields the libraries that the previous version of Airflow held below some release, with that release.
func Ceilings() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(facts) {
			if rest, ok := strings.CutPrefix(line, "ceiling "); ok {
				if fields := strings.Fields(rest); !yield(fields[0], fields[2]) {
					return
				}
			}
		}
	}
}

// NeedsLogicalDate reports whether, on Airflow 3, only a run that has a logical date gets this key.
func NeedsLogicalDate(key string) bool {
	return Names("logical_date,ds,ds_nodash,ts,ts_nodash,ts_nodash_with_tz,data_interval_start,data_interval_end").Has(key)
}
