package check

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"dagwright/internal/catalog"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
	"dagwright/internal/stash"
)

// A Cache is the folder in which sheets are kept between runs, or "" for none.
type Cache string

// A ledger is what the cache has of one scope, under one set of settings.
type ledger struct {
	// Questions are all that the entries asked of the files, and Answers what they were told.
	Questions []repo.Question
	Answers   []repo.Answer
	Entries   []entry // sorted by file
	Airflow   catalog.Version

	slot   *stash.Slot
	files  *repo.Snapshot
	masker *redact.Masker
	// current has today's answer to each question that has been asked again.
	current []atomic.Uint64
}

// An entry holds for as long as each of its questions has the same answer.
type entry struct {
	File     string
	Asked    []int // indexes of questions
	Evidence reader.Evidence
	// Sheet is nil for a file that Airflow passes over, and Airflow is the version that it was made for.
	Sheet   *sheet
	Airflow catalog.Version
}

// open returns an empty ledger if there is no sound one.
func (c Cache) open(request Request, files *repo.Snapshot) *ledger {
	if c == "" {
		return &ledger{}
	}
	// A revision has a ledger of its own, so that --since does not throw out the working tree's.
	key := fmt.Sprintf("%s %#v %#v %s %t", files.Layout(), request.Reading, reader.Pinned(files), request.Config.key(), request.Files.Revision != nil)
	slot, l := stash.Open(string(c), key), &ledger{}
	if !slot.Load(l) {
		l = &ledger{}
	}
	l.slot, l.files, l.masker, l.current = slot, files, redact.New(request.Reading.Secrets()...), make([]atomic.Uint64, len(l.Questions))
	return l
}

// key describes the settings that a sheet depends on.
func (c Config) key() string {
	var key strings.Builder
	for _, r := range c.rules {
		fmt.Fprint(&key, r.Name, r.Severity, r.severityIsSet)
	}
	return fmt.Sprint(key.String(), c.thresholds, c.python)
}

func (l *ledger) find(file string) (entry, bool) {
	i, found := slices.BinarySearchFunc(l.Entries, file, func(e entry, file string) int { return strings.Compare(e.File, file) })
	if !found || slices.ContainsFunc(l.Entries[i].Asked, l.hasChanged) {
		return entry{}, false
	}
	return l.Entries[i], true
}

func (l *ledger) hasChanged(question int) bool {
	answer := repo.Answer(l.current[question].Load())
	if answer == repo.Unsettled {
		answer = l.files.Answer(l.Questions[question])
		l.current[question].Store(uint64(answer))
	}
	return answer == repo.Unsettled || answer != l.Answers[question]
}

// save stores the units, which are sorted, if any is new.
func (l *ledger) save(units []*unit, airflow catalog.Version) {
	isNew := func(u *unit) bool { return u.view != nil }
	if l.slot == nil || !slices.ContainsFunc(units, isNew) && len(units) == len(l.Entries) {
		return
	}
	next, index := &ledger{Airflow: airflow}, make(map[repo.Question]int, len(l.Questions))
	number := func(q repo.Question) int {
		i, known := index[q]
		if !known {
			i, index[q] = len(next.Questions), len(next.Questions)
			next.Questions, next.Answers = append(next.Questions, q), append(next.Answers, l.files.Answer(q))
		}
		return i
	}
	renumbered := slices.Repeat([]int{-1}, len(l.Questions))
	for _, u := range units {
		for i, old := range u.Asked {
			if renumbered[old] < 0 {
				renumbered[old] = number(l.Questions[old])
			}
			u.Asked[i] = renumbered[old]
		}
	}
	// Ids and the names of files are kept as they are, so a DAG file with a secret in one is checked at every run.
	cleared := map[string]bool{}
	isSecret := func(name string) bool {
		if _, known := cleared[name]; !known {
			cleared[name] = !l.showsSecret(name)
		}
		return !cleared[name]
	}
	for _, u := range units {
		hasSecret := false
		if isNew(u) {
			hasSecret = u.Sheet != nil && l.showsSecret(u.Sheet.names())
			for q := range u.view.Questions {
				if _, known := index[q]; !known && (isSecret(q.Name) || isSecret(q.Entry)) {
					hasSecret = true
				} else {
					u.Asked = append(u.Asked, number(q))
				}
			}
			slices.Sort(u.Asked)
			u.Asked = slices.Compact(u.Asked)
		}
		if !hasSecret {
			next.Entries = append(next.Entries, u.entry)
		}
	}
	l.slot.Save(next)
}

func (l *ledger) showsSecret(text string) bool { return l.masker.Text(text) != text }
