package check

import (
	"regexp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/source"
)

// A dataFile is YAML, JSON or the like that an old DAG file reads, itself or through a generator such as dag-factory.
type dataFile struct {
	site
	*source.File
	dags []*dag.DAG
}

func (c *crossing) dataFiles() (files []dataFile) {
	for _, reading := range c.Readings {
		f := c.byName[reading.File]
		if f == nil || !f.old || f.dags == nil {
			continue
		}
		for _, name := range reading.Files {
			if file := c.sourceOf(name); file != nil && !isPython(name) {
				files = append(files, dataFile{site{Place: dag.Place{File: name}, dagFile: reading.File}, file, f.dags})
			}
		}
	}
	return files
}

// replaceAll reports the first group of each match that a judge has a message for. It is fixed if there is a replacement too.
func (c *crossing) replaceAll(f dataFile, pattern *regexp.Regexp, judge func(word string) (message, replacement string)) {
	for _, match := range pattern.FindAllStringSubmatchIndex(f.Text, -1) {
		span, at := syntax.Span{Start: match[2], End: match[3]}, f.site
		message, replacement := judge(f.Slice(span))
		if message == "" {
			continue
		}
		position := f.Position(span.Start)
		at.Line, at.Column, at.Start, at.End = position.Line, position.Column, span.Start, span.End
		if found := c.report(at, "%s", message).affects(f.dags...); replacement != "" {
			found.fix("Use "+replacement, func(e *editor) { e.replace(at.File, span, replacement) })
		}
	}
}

// findNamesInData judges the values that are dotted names of Airflow's, as a generator's operators are.
func (c *crossing) findNamesInData(gone bool) {
	for _, f := range c.dataFiles() {
		c.replaceAll(f, regexp.MustCompile(`(?m)^[^#\n]*?:\s*["']?(airflow(?:\.\w+){2,})["']?\s*(?:$|[,}#])`), func(dotted string) (message, home string) {
			lifetime, home := catalog.Fate(dotted)
			if lifetime.Ended() != gone || !gone && home == "" {
				return "", ""
			}
			return fateOf(dotted, home, gone), home
		})
	}
}

// findArgumentsInData finds what a generator may drop without a word, or is given as a plain value.
func (c *crossing) findArgumentsInData() {
	for _, f := range c.dataFiles() {
		c.replaceAll(f, regexp.MustCompile(`\btrigger_rule["']?\s*:\s*["']?(\w+)`), func(rule string) (message, now string) {
			if now = string(dag.TriggerRule(rule).Canonical()); now != rule {
				message = "Airflow 3 has no trigger rule " + rule + "; use " + now
			}
			return message, now
		})
		if slices.ContainsFunc(f.dags, isGenerated) {
			c.replaceAll(f, keyPattern("schedule_interval"), func(name string) (message, successor string) {
				lost, _ := lostByDAG(name, true)
				return lost.String(), lost.successor
			})
		}
	}
}

// keyPattern matches a key in YAML or JSON, as its first group.
func keyPattern(key string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:(?:^|\r)[ \t-]*|[{,]\s*)["']?(` + key + `)["']?\s*:`)
}

// isGenerated reports whether a library made the DAG from an entry of a data file.
func isGenerated(d *dag.DAG) bool { return d.Place.File != "" && !isPython(d.Place.File) }

// findGeneratedSchedules leaves it to Airflow's settings to keep the runs of generated DAGs, as data cannot hold a timetable.
func (c *crossing) findGeneratedSchedules() {
	_, catchupIsSet := c.Settings.Flag("scheduler.catchup_by_default")
	needs, held := map[dag.Place][]string{}, map[dag.Place][]*dag.DAG{}
	var loaders []dag.Place
	for _, d := range c.DAGs {
		if !isGenerated(d) || !c.isOld(d) {
			continue
		}
		var options []string
		hasTimes := d.Schedule.Kind != dag.ScheduleNone && d.Schedule.Kind != dag.ScheduleAssets && d.Schedule.Kind != dag.ScheduleDefault
		if readForm([]*dag.DAG{d}) != unchangedForm && hasTimes && !c.Settings.DatesByInterval(c.Airflow) {
			options = append(options, "create_cron_data_intervals")
		}
		if hasTimes && d.Arguments.Get("catchup") == nil && !catchupIsSet {
			options = append(options, "catchup_by_default")
		}
		if at := (dag.Place{File: d.File, Line: d.Line}); options != nil {
			if held[at] == nil {
				loaders = append(loaders, at)
			}
			needs[at], held[at] = append(needs[at], options...), append(held[at], d)
		}
	}
	for _, at := range loaders {
		options := strings.Join(slices.Compact(slices.Sorted(slices.Values(needs[at]))), " and ")
		const message = "to keep the runs and dates of the DAGs that are generated here, turn on %s in Airflow 3, and use a generator that supports it"
		c.report(site{Place: at, dagFile: at.File}, message, options).affects(held[at]...)
	}
}
