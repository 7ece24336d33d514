package check

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"dagwright/internal/dag"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
	"dagwright/internal/source"
)

// A fix may uncover another, or have to wait for one that it overlaps.
const mostRounds = 200

// A Change is the new content of a file.
type Change struct {
	source.Replacement
	File string // as the report names it

	masker *redact.Masker
}

// Diff is unified, and has its secrets masked.
func (c Change) Diff() string {
	return udiff.Unified("a/"+c.File, "b/"+c.File, withoutSecrets(c.masker, c.File, c.Old), withoutSecrets(c.masker, c.File, c.New))
}

// Repaired is the outcome of [Repair]. Its report is of the files as they would be.
type Repaired struct {
	*Report
	Changes []Change
	// Fixed counts the findings that were fixed, by rule.
	Fixed map[string]int
	// Old says of each DAG file, by its absolute path, whether the rules of the upgrade took it to be written for Airflow 2.
	Old map[string]bool
	// After is the last reading, for an upgrade of a whole folder. The caller must then close its Repo.
	After *reader.Result
}

// Repair makes the safe fixes, or all, in memory. After each round it reads the files again. A fix after
// which one would no longer load, or would build other tasks or edges than it means to, is left out and listed as unchecked.
func Repair(ctx context.Context, request Request, unsafe bool) (*Repaired, error) {
	r := &repair{Request: request, unsafe: unsafe, changes: map[string]Change{}}
	r.Report, r.Fixed, r.Old = &Report{Findings: []Finding{}}, map[string]int{}, map[string]bool{}
	r.Upgrading.old = r.Old
	for _, s := range scopesOf(request.Paths, request.Files.Within) {
		if err := r.scope(ctx, s); err != nil {
			return nil, err
		}
	}
	for _, file := range slices.Sorted(maps.Keys(r.changes)) {
		r.Changes = append(r.Changes, r.changes[file])
	}
	r.tidy()
	return &r.Repaired, ctx.Err()
}

type repair struct {
	Request
	Repaired
	unsafe  bool
	changes map[string]Change // by absolute path
	// A file is suspect once its fixes together have done harm. They are then tried one at a time, and those at fault are refused.
	suspect map[string]bool
	refused map[fixKey]string
	// stayed counts the rounds after which a fixed finding was there as often as before.
	stayed map[fixKey]int
}

// A fixKey knows a fix again after other lines have moved.
type fixKey struct{ rule, file, message, code string }

// A round is the fixes that are made together.
type round struct {
	contents map[string][]byte
	fixes    map[*found][]string // with the files that each edits
	// harmed says why a changed file cannot be kept.
	harmed map[string]string
}

func (r *repair) scope(ctx context.Context, s scope) error {
	r.suspect, r.refused, r.stayed = map[string]bool{}, map[fixKey]string{}, map[fixKey]int{}
	p, err := r.examineWith(ctx, s, nil)
	if err != nil {
		return err
	}
	defer func() {
		if r.After != p.Result {
			p.Repo.Close()
		}
	}()
	for range mostRounds {
		next := r.plan(p)
		if len(next.harmed) > 0 {
			r.blame(p, next)
			continue
		} else if len(next.contents) == 0 {
			break
		}
		unsaved := map[string][]byte{}
		for file, content := range next.contents {
			unsaved[p.Repo.Name(file)] = content
		}
		after, err := r.examineWith(ctx, s, unsaved)
		if err != nil {
			return err
		}
		if next.verify(p, after); len(next.harmed) > 0 {
			r.blame(p, next)
		} else {
			r.accept(p, next)
			r.refuseFutile(next, p, after)
			p, after = after, p
		}
		after.Repo.Close()
	}
	for _, f := range p.found {
		if why := r.refused[p.keyOf(f)]; why != "" {
			p.gaps = append(p.gaps, gap{Unchecked{f.at.File, f.at.Line, "not fixed: " + why}, f.at.dagFile})
		}
		f.fixes = slices.DeleteFunc(f.fixes, func(x fix) bool { return x.safe || r.unsafe }) // they have been tried
	}
	whole := newPass(&reader.Result{Repo: p.Repo, Base: p.Base, Airflow: p.Airflow, Settings: p.Settings, Given: p.Given}, s, r.Request)
	whole.covered = p.covered
	whole.merge([]*sheet{p.sheet()}, r.Report, r.rebase(p))
	if r.Upgrading.Presumed && slices.Equal(r.Paths, []string{s.folder}) && ctx.Err() == nil {
		r.After = p.Result
	}
	return nil
}

func (p *pass) keyOf(f *found) fixKey {
	key := fixKey{rule: f.rule.Name, file: f.at.File, message: f.message}
	if file := p.sourceOf(f.at.File); file != nil {
		key.code = file.LineText(f.at.Line)
	}
	return key
}

// refuseFutile gives up on a fix that keeps changing a file without removing its finding.
func (r *repair) refuseFutile(made round, before, after *pass) {
	const mostTries = 3
	gain, tried := map[fixKey]int{}, map[fixKey]bool{}
	for _, f := range before.found {
		gain[before.keyOf(f)]++
		tried[before.keyOf(f)] = tried[before.keyOf(f)] || made.fixes[f] != nil
	}
	for _, f := range after.found {
		gain[after.keyOf(f)]--
	}
	for key, wasTried := range tried {
		if !wasTried || gain[key] > 0 {
			continue
		} else if r.stayed[key]++; r.stayed[key] == mostTries {
			r.refused[key] = "the fix does not remove the finding"
		}
	}
}

// blame refuses the one fix that can have done a harm, or else makes its files suspect.
func (r *repair) blame(p *pass, next round) {
	var culprits []*found
	why := ""
	for f, files := range next.fixes {
		if i := slices.IndexFunc(files, func(file string) bool { return next.harmed[file] != "" }); i >= 0 {
			culprits, why = append(culprits, f), next.harmed[files[i]]
		}
	}
	if len(culprits) == 1 {
		r.refused[p.keyOf(culprits[0])] = why
		return
	}
	for file := range next.harmed {
		r.suspect[file] = true
	}
}

// examineWith lays the changes so far, and some more, over a scope's files. It makes one pass over them all, as a
// fix in shared code must suit every DAG. The caller must close the pass's Repo.
func (r *repair) examineWith(ctx context.Context, s scope, more map[string][]byte) (*pass, error) {
	files, err := repo.Open(s.folder, r.Files)
	if err != nil {
		return nil, err
	}
	files.Close()
	request := r.Request
	request.Files.Unsaved = map[string][]byte{}
	maps.Copy(request.Files.Unsaved, r.Files.Unsaved)
	for file, change := range r.changes {
		if name, err := filepath.Rel(files.Dir, file); err == nil && filepath.IsLocal(name) {
			request.Files.Unsaved[filepath.ToSlash(name)] = change.New
		}
	}
	maps.Copy(request.Files.Unsaved, more)
	if files, err = repo.Open(s.folder, request.Files); err != nil {
		return nil, err
	}
	result, err := reader.Read(ctx, files, request.Reading)
	if err != nil {
		files.Close()
		return nil, err
	}
	p := newPass(result, s, request)
	p.run()
	return p, nil
}

// plan takes the first fix of each finding, unless it overlaps one that was taken.
func (r *repair) plan(p *pass) round {
	next := round{map[string][]byte{}, map[*found][]string{}, map[string]string{}}
	together, taken, hasSuspect := p.newEditor(), map[string][]rewrite.Edit{}, false
	for _, f := range p.found {
		isWanted := len(f.fixes) > 0 && (f.fixes[0].safe || r.unsafe) && !p.suppresses(p.ignoredAt(f.at.Place), f.at.File, f.rule.Name)
		if !isWanted || len(r.refused) > 0 && r.refused[p.keyOf(f)] != "" {
			continue
		}
		alone := p.newEditor()
		f.fixes[0].edit(alone)
		files := alone.files()
		isSuspect := slices.ContainsFunc(files, func(file string) bool { return r.suspect[file] })
		if isSuspect && hasSuspect || slices.ContainsFunc(files, func(file string) bool { return overlaps(alone.own(file), taken[file]) }) {
			continue
		}
		for _, file := range files {
			taken[file] = append(taken[file], alone.own(file)...)
		}
		f.fixes[0].edit(together)
		next.fixes[f], hasSuspect = files, hasSuspect || isSuspect
	}
	for _, file := range together.files() {
		content, err := together.content(file)
		if old, _ := p.Repo.Read(p.Repo.Name(file)); err != nil {
			next.harmed[file] = err.Error()
		} else if bytes.Equal(old, content) {
			next.harmed[file] = "the fix changes nothing"
		}
		next.contents[file] = content
	}
	return next
}

// own returns the edits of a file apart from its imports, which fixes can share.
func (e *editor) own(file string) []rewrite.Edit {
	if module := e.modules[file]; module != nil {
		return module.Edits()
	}
	return e.texts[file]
}

// overlaps also counts edits that only touch, whose order could matter. The same edit twice is one edit.
func overlaps(these, those []rewrite.Edit) bool {
	return slices.ContainsFunc(these, func(a rewrite.Edit) bool {
		return slices.ContainsFunc(those, func(b rewrite.Edit) bool { return a != b && a.Start <= b.End && b.Start <= a.End })
	})
}

// content returns a file with its edits made, in the encoding that it was saved in.
func (e *editor) content(name string) ([]byte, error) {
	if e.pass.Repo.IsLink(e.pass.Repo.Name(name)) {
		return nil, errors.New("it is a link; fix the file that it leads to")
	}
	file, edits := e.edits(name)
	text, err := rewrite.Apply(file, whole(file), edits)
	if err != nil {
		return nil, errors.New("the fix overlaps itself")
	}
	content, err := file.Encode(text)
	if err != nil || !isPython(name) {
		return content, err
	}
	if _, err := syntax.ParseBytes(name, content); err != nil {
		return nil, errors.New("the fix would not be valid Python")
	}
	return content, nil
}

func isPython(file string) bool { return path.Ext(file) == ".py" }

// verify notes the changed files that each harmed DAG file is made of.
func (next round) verify(before, after *pass) {
	var reshaped []string
	for f, files := range next.fixes {
		if f.fixes[0].reshapes {
			reshaped = append(reshaped, files...)
		}
	}
	for _, reading := range before.Readings {
		parts := slices.Concat([]string{reading.File}, reading.Files)
		for _, imported := range reading.Imports {
			parts = append(parts, imported.File)
		}
		parts = slices.DeleteFunc(parts, func(file string) bool { return next.contents[file] == nil })
		if len(parts) == 0 {
			continue
		}
		mayReshape := slices.ContainsFunc(parts, func(file string) bool { return slices.Contains(reshaped, file) })
		if harm := harmTo(reading.File, before, after, mayReshape); harm != "" {
			for _, file := range parts {
				next.harmed[file] = "with the fix, " + harm
			}
		}
	}
}

// harmTo says how a DAG file is worse off, or gives "".
func harmTo(file string, before, after *pass, mayReshape bool) string {
	isBroken := func(u dag.Unknown) bool { return u.File == file && u.Broken }
	if slices.ContainsFunc(before.Unknowns, isBroken) {
		return "" // it had no graph to keep
	} else if i := slices.IndexFunc(after.Unknowns, isBroken); i >= 0 {
		return file + " would not load: " + after.Unknowns[i].Reason
	}
	for _, d := range before.DAGs {
		if d.File != file || !d.Complete {
			continue
		}
		kept := slices.ContainsFunc(after.Find(d.ID), func(now *dag.DAG) bool {
			return now.File == file && now.Complete && (mayReshape || slices.EqualFunc(d.Tasks, now.Tasks, sameShape))
		})
		if !kept {
			return "the DAG " + d.ID + " would not keep its tasks and edges"
		}
	}
	return ""
}

func sameShape(a, b *dag.Task) bool {
	return a.ID == b.ID && a.Mapped == b.Mapped && slices.Equal(a.Downstream, b.Downstream)
}

func (r *repair) accept(p *pass, next round) {
	for f := range next.fixes {
		r.Fixed[f.rule.Name]++
		r.Summary.Fixed++
	}
	for file, content := range next.contents {
		name := p.Repo.Name(file)
		change, known := r.changes[p.Repo.OnDisk(name)]
		if !known {
			change.Path, change.File = p.Repo.OnDisk(name), r.rebase(p)(file)
			change.Old, _ = p.Repo.Read(name) // it has just been edited
		}
		change.New = content
		change.masker = p.masker()
		r.changes[change.Path] = change
	}
}
