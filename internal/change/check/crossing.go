package check

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/taskcode"
)

// The rules of the upgrade run when the files are read for the newest Airflow. What fails there is a finding in any
// file. What merely behaves otherwise is one only in an old file: one that was written for the version before.

// Upgrading says how to tell which DAG files are old. With the zero value, only those that show it are.
type Upgrading struct {
	// Presumed takes a file to be old unless it shows otherwise, and also looks at the Python that no DAG file imports.
	Presumed bool
	// Certain takes every file to be old.
	Certain bool

	// old keeps the first verdict on each DAG file, as the fixes remove the signs.
	old map[string]bool
}

// A crossing is what the rules of the upgrade share.
type crossing struct {
	*pass
	files  []*pyFile
	byName map[string]*pyFile
	// others are the files that are not Python, by their base names. Only an upgrade lists them.
	others map[string][]string

	flow      func() *taskcode.Flow
	dagCalls  func() []*dagCall
	templates func() []*templateSource
	// signatures are the functions whose parameters a fix already changes.
	signatures map[syntax.Node]bool
	affected   map[foundKey]map[string]bool
	reports    int
}

// A pyFile is a Python file that the upgrade looks at.
type pyFile struct {
	codeFile
	// readings are those of the DAG files that it is, or that import it while they are parsed or when their tasks run.
	readings []*reader.Reading
	dags     []*dag.DAG
	old      bool
}

func (f *pyFile) names() *resolve.Module { return resolve.Of(f.tree) }

func (f *pyFile) text(n syntax.Node) string { return f.tree.File.Slice(n.Range()) }

func (f *pyFile) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.tree.File.Text, word) })
}

// across makes a rule's find from one that needs a crossing.
func across(find func(*crossing)) func(*pass) {
	return func(p *pass) {
		if p.Airflow != catalog.Newest {
			return
		} else if p.crossing == nil {
			p.crossing = newCrossing(p)
		}
		find(p.crossing)
	}
}

func newCrossing(p *pass) *crossing {
	c := &crossing{pass: p, byName: map[string]*pyFile{}, others: map[string][]string{}, signatures: map[syntax.Node]bool{}, affected: map[foundKey]map[string]bool{}}
	if p.upgrading.old == nil {
		p.upgrading.old = map[string]bool{}
	}
	c.dagCalls, c.templates = sync.OnceValue(c.findDAGCalls), sync.OnceValue(c.findTemplates)
	c.flow = sync.OnceValue(func() *taskcode.Flow {
		trees := map[string]*syntax.Module{}
		for _, f := range c.files {
			trees[f.File] = f.tree
		}
		flow := p.code.Flow(trees, slices.ContainsFunc(c.files, func(f *pyFile) bool { return f.old }))
		for _, function := range flow.Explained {
			p.cleared[suspicionOf(guessedEntry, function, "")] = true
		}
		return flow
	})
	dags := map[string][]*dag.DAG{}
	for _, d := range p.DAGs {
		dags[d.File] = append(dags[d.File], d)
	}
	isPinnedOld := sync.OnceValue(func() bool { return reader.Pinned(p.Repo) == catalog.Previous })
	for _, reading := range p.Readings {
		if p.upgrading.Presumed && !p.Repo.IsDeployed(reading.File) {
			continue
		}
		old := c.judgeAge(reading.File, dags[reading.File], isPinnedOld) && p.covers(reading.File)
		for _, name := range append(p.LocalModules(reading), p.Repo.Name(reading.File)) {
			if f := c.add(p.Repo.Display(name), reading.File); f != nil {
				f.readings, f.dags = append(f.readings, reading), append(f.dags, dags[reading.File]...)
				// A helper that Airflow also parses is as old as the DAG files that use it.
				f.old = f.old || old && (f.File == reading.File || len(dags[reading.File]) > 0)
			}
		}
	}
	if p.upgrading.Presumed {
		c.addUnimported()
	}
	slices.SortFunc(c.files, func(a, b *pyFile) int { return cmp.Compare(a.File, b.File) })
	return c
}

// add returns nil for a file that does not parse.
func (c *crossing) add(file, dagFile string) *pyFile {
	f := c.byName[file]
	if tree := c.tree(file); f == nil && tree != nil {
		f = &pyFile{codeFile: codeFile{site: site{Place: dag.Place{File: file}, dagFile: dagFile}, tree: tree}}
		c.byName[file], c.files = f, append(c.files, f)
	} else if f != nil && !c.covers(f.dagFile) {
		f.dagFile = dagFile
	}
	return f
}

// addUnimported adds the other Python beneath the paths, and the plugins if all DAGs were asked about.
func (c *crossing) addUnimported() {
	var walk func(folder string, always bool)
	walk = func(folder string, always bool) {
		entries, _ := c.Repo.List(folder)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "pyvenv.cfg" }) {
			return
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			file := c.Repo.Display(name)
			if entry.IsDir() && !repo.IsToolFolder(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
				walk(name, always)
			} else if !isPython(name) && path.Ext(name) != "" && path.Ext(name) != ".md" && entry.Type().IsRegular() {
				c.others[entry.Name()] = append(c.others[entry.Name()], file)
			} else if isPython(name) && entry.Type().IsRegular() && c.byName[file] == nil && (always || c.covers(file)) {
				if c.covered[file] = true; c.add(file, file) != nil {
					c.byName[file].old = true
				}
			}
		}
	}
	walk(c.Repo.Base, false)
	if c.covers(c.Repo.Display(c.Repo.DAGs)) && path.Base(c.Repo.DAGs) == "dags" {
		walk(path.Join(c.Repo.Home(), "plugins"), true)
	}
}

// judgeAge reports whether a DAG file is old, by what it imports and gives its DAGs, or else by the repository's pins.
func (c *crossing) judgeAge(file string, dags []*dag.DAG, isPinnedOld func() bool) bool {
	key := filepath.Join(c.Base, file)
	if old, known := c.upgrading.old[key]; known {
		return old
	}
	signs := map[catalog.Version]bool{}
	for _, d := range dags {
		for _, a := range d.Arguments {
			signs[catalog.DAGKeyword(a.Name).Only()] = true
		}
	}
	if tree := c.tree(file); tree != nil {
		for _, statement := range tree.Body { // one under an if or a try may serve both versions
			if from, ok := statement.(*syntax.ImportFrom); ok && from.Level == 0 && !strings.HasPrefix(from.Module, "airflow.providers.") {
				lifetime, _ := catalog.Fate(from.Module + "." + from.Names[0].Name)
				signs[lifetime.Only()] = true
			}
		}
	}
	old := !signs[catalog.Newest] && (signs[catalog.Previous] || isPinnedOld())
	if c.upgrading.Presumed {
		old = c.upgrading.Certain || signs[catalog.Previous] || !signs[catalog.Newest]
	}
	c.upgrading.old[key] = old
	return old
}

func (c *crossing) isOld(d *dag.DAG) bool {
	return c.upgrading.old[filepath.Join(c.Base, d.File)] && c.covers(d.File)
}

// isGone reports whether something is missing from every release of the newest version. An old file is held to the latest.
func isGone(lifetime catalog.Lifetime, old bool) bool {
	return lifetime.Ended() && (old || !catalog.Newest.Has(lifetime))
}

// dagsOf returns the DAGs of some tasks, or with none those that use a file, and whether one of them is old.
func (c *crossing) dagsOf(owners []task, f *pyFile) (dags []*dag.DAG, old bool) {
	if len(owners) == 0 && f != nil {
		return f.dags, f.old
	}
	for _, t := range owners {
		if len(dags) == 0 || dags[len(dags)-1] != t.DAG {
			dags, old = append(dags, t.DAG), old || c.isOld(t.DAG)
		}
	}
	return dags, old
}

// nodeAt returns the file of a place, and the node that fills it. Both are nil if the upgrade does not look at that file.
func (c *crossing) nodeAt(place dag.Place) (*pyFile, syntax.Node) {
	f := c.byName[place.File]
	if f == nil {
		return nil, nil
	}
	return f, f.names().NodeAt(syntax.Span{Start: place.Start, End: place.End})
}

// filesOf returns the files that a DAG's file is made of.
func (c *crossing) filesOf(d *dag.DAG) []*pyFile {
	return slices.DeleteFunc(slices.Clone(c.files), func(f *pyFile) bool { return !slices.Contains(f.dags, d) })
}

// report is the pass's, for a finding that can be told which DAGs it holds up.
func (c *crossing) report(at site, format string, args ...any) *found {
	f, key := c.pass.report(at, format, args...), at.key(c.rule)
	if c.affected[key] == nil {
		c.affected[key] = map[string]bool{}
	}
	f.dags = c.affected[key]
	c.reports++
	return f
}

func (f *found) affects(dags ...*dag.DAG) *found {
	for _, d := range dags {
		f.dags[d.ID] = true
	}
	return f
}

// unlessQuiet applies the part of a rule for which a file's text and age alone decide whether there is a finding.
// If there is none, the other passes that have the file pass it over.
func (c *crossing) unlessQuiet(f *pyFile, find func()) {
	hasRun := false
	isQuiet := perTree(c.pass, fmt.Sprint(c.rule.Name, f.old), f.tree, func() bool {
		before := c.reports
		find()
		hasRun = true
		return c.reports == before
	})
	if !isQuiet && !hasRun {
		find()
	}
}

// each visits the nodes of one type in a tree.
func each[T syntax.Node](root syntax.Node, visit func(T)) {
	syntax.Inspect(root, func(n syntax.Node) bool {
		if n, ok := n.(T); ok {
			visit(n)
		}
		return true
	})
}

func splitDotted(dotted string) (module, name string) {
	dot := strings.LastIndexByte(dotted, '.')
	return dotted[:max(0, dot)], dotted[dot+1:]
}

// lookedAt lists the files whose fixes rest on what this pass has seen.
func (c *crossing) lookedAt() (files []string) {
	for _, f := range c.files {
		files = append(files, f.File)
	}
	for _, s := range c.templates() {
		files = append(files, s.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// commented returns the files whose comments may suppress a finding.
func (p *pass) commented() []codeFile {
	files := slices.Clip(p.codeFiles())
	for i := 0; p.crossing != nil && i < len(p.crossing.files); i++ {
		if f := p.crossing.files[i]; f.readings == nil {
			files = append(files, f.codeFile)
		}
	}
	return files
}
