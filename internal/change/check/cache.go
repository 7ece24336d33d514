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
	numbers map[repo.Question]int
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
	key := fmt.Sprintf("%s %#v %#v %#v %s %t", files.Layout(), request.Reading, request.Upgrading, reader.Pinned(files), request.Config.key(), request.Files.Revision != nil)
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

// save stores the units, which are sorted, if any is new. Ids and the names of files are kept
// as they are, so a DAG file with a secret in one is left out, and is checked at every run.
func (l *ledger) save(units []*unit, airflow catalog.Version) {
	isNew := func(u *unit) bool { return u.view != nil }
	if l.slot == nil || !slices.ContainsFunc(units, isNew) && len(units) == len(l.Entries) {
		return
	}
	next := &ledger{Airflow: airflow, files: l.files, masker: l.masker, numbers: make(map[repo.Question]int, len(l.Questions))}
	next.renumber(units, l.Questions)
	for _, u := range units {
		if !isNew(u) || !u.hasSecretID && next.noteQuestions(u) {
			next.Entries = append(next.Entries, u.entry)
		}
	}
	l.slot.Save(next)
}

// number adds a question if it is new.
func (l *ledger) number(q repo.Question) int {
	i, known := l.numbers[q]
	if !known {
		i, l.numbers[q] = len(l.Questions), len(l.Questions)
		l.Questions, l.Answers = append(l.Questions, q), append(l.Answers, l.files.Answer(q))
	}
	return i
}

// renumber takes over from an earlier ledger the questions that are still in use.
func (l *ledger) renumber(units []*unit, earlier []repo.Question) {
	numbers := slices.Repeat([]int{-1}, len(earlier))
	for _, u := range units {
		for i, old := range u.Asked {
			if numbers[old] < 0 {
				numbers[old] = l.number(earlier[old])
			}
			u.Asked[i] = numbers[old]
		}
	}
}

// noteQuestions fails if one of them shows a secret.
func (l *ledger) noteQuestions(u *unit) bool {
	for q := range u.view.Questions {
		i, known := l.numbers[q]
		if !known && len(l.masker.Find(q.Name+"/"+q.Entry)) > 0 {
			return false
		} else if !known {
			i = l.number(q)
		}
		u.Asked = append(u.Asked, i)
	}
	slices.Sort(u.Asked)
	u.Asked = slices.Compact(u.Asked)
	return true
}
