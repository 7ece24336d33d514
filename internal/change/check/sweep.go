package check

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"dagwright/internal/catalog"
	"dagwright/internal/parallel"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// A sweep checks each DAG file of a scope by itself, on all cores, unless the cache has its sheet.
//
// The rules need Airflow's version, which may be inferred from all the files. So a file is checked for the
// version that is likely when it has been read, and again at the end in the rare case that this was wrong.
type sweep struct {
	Request
	files  *repo.Snapshot
	stored *ledger

	mutex    sync.Mutex
	evidence reader.Evidence
	units    []*unit
}

// A unit is the work on one file.
type unit struct {
	reader.Candidate
	entry
	// reading is kept only while nothing says which version to check it for.
	reading *reader.Result
	// view is nil for a file that came from the cache.
	view        *repo.Snapshot
	hasSecretID bool
}

// sheets also returns a result for the whole, with no readings.
func (request Request) sheets(ctx context.Context, files *repo.Snapshot) (sheets []*sheet, whole *reader.Result, err error) {
	w := &sweep{Request: request, files: files, stored: request.Cache.open(request, files)}
	whole = reader.Each(ctx, files, request.Reading, func(c reader.Candidate) { w.visit(ctx, c) })
	whole.Airflow = cmp.Or(request.Reading.Airflow, (whole.Evidence | w.evidence).Version())
	workers := parallel.AtMost(runtime.GOMAXPROCS(0))
	for _, u := range w.units {
		if u.reading != nil || u.Sheet != nil && u.Airflow != whole.Airflow {
			workers.Go(func() {
				if u.reading == nil {
					w.read(ctx, u)
				}
				w.check(u, whole.Airflow)
			})
		}
	}
	if workers.Wait(); ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	slices.SortFunc(w.units, func(a, b *unit) int { return cmp.Compare(a.Name, b.Name) })
	if !w.isOneFileBeingTyped() {
		w.stored.save(w.units, whole.Airflow)
	}
	for _, u := range w.units {
		if u.Sheet != nil {
			sheets = append(sheets, u.Sheet)
		}
	}
	return sheets, whole, nil
}

// isOneFileBeingTyped reports whether all that is new is an editor's text, which the next key will replace.
func (w *sweep) isOneFileBeingTyped() bool {
	checked := slices.DeleteFunc(slices.Clone(w.units), func(u *unit) bool { return u.view == nil })
	return len(checked) == 1 && w.Files.Unsaved[w.files.OnDisk(checked[0].Name)] != nil
}

func (w *sweep) visit(ctx context.Context, c reader.Candidate) {
	u := &unit{Candidate: c}
	var isStored bool
	if u.entry, isStored = w.stored.find(c.Name); !isStored {
		w.read(ctx, u)
	}
	w.mutex.Lock()
	w.units, w.evidence = append(w.units, u), w.evidence|u.Evidence
	evidence := w.evidence
	w.mutex.Unlock()
	switch {
	case isStored:
	case w.Reading.Airflow != 0:
		w.check(u, w.Reading.Airflow)
	case len(w.stored.Entries) > 0:
		w.check(u, w.stored.Airflow)
	case evidence != 0:
		w.check(u, evidence.Version())
	}
}

func (w *sweep) read(ctx context.Context, u *unit) {
	u.view = w.files.Fork()
	u.reading = u.Read(ctx, u.view)
	u.entry = entry{File: u.Name, Evidence: u.reading.Evidence}
}

func (w *sweep) check(u *unit, airflow catalog.Version) {
	reading := u.reading
	if u.reading = nil; len(reading.Readings) > 0 {
		reading.Airflow = airflow
		p := newPass(reading, everything(), w.Request)
		p.run()
		u.Airflow, u.Sheet = airflow, p.sheet()
		if w.Cache != "" {
			ids := u.Sheet.ids()
			u.hasSecretID = p.masker().Text(ids) != ids
		}
	}
}
