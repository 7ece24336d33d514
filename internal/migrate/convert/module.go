package convert

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/dag"
	"dagwright/internal/hardcoded"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/parallel"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
	"dagwright/internal/taskcode"
)

// A module is a Python file that goes into the project: a DAG file, or one that such a file imports.
type module struct {
	name string
	*rewrite.File
	code       *taskcode.Body
	bindings   map[*resolve.Binding]*binding
	starred    map[syntax.Node]*binding // the uses of names that "import *" brings from Airflow
	importer   repo.Importer
	pathStarts []string // the folders in which its relative paths may start
	imports    []*module
	isImported bool
	stars      []*module // those that it imports * from
	foreign    []string  // dotted names that it imports from other packages
	ownImports []string  // the top-level packages that it imports from the repository
	// airflowImports are dropped, and their names translated.
	airflowImports []*syntax.Alias
	findings       []*finding
	secrets        []hardcoded.Secret
	passedOn       []passedName // not yet followed
	installedPaths []installedPath
	// declared are the calls that make tasks and DAGs.
	declared []syntax.Span
	// callbacks keeps the answers of isInCallback, which every task that reaches the module asks for.
	callbacks map[syntax.Span]bool
	translated
}

// translated is what the translation of Airflow's names did to a module, beside its edits.
type translated struct {
	// standIns are "name = unconverted(...)" lines, for names that have no translation.
	standIns []string
	// symbols are the expressions that now mean something in the support package.
	symbols map[syntax.Expr]*support.Symbol
	// supportModules and packages are what the module comes to need.
	supportModules, packages []string
}

func newModule(tree *syntax.Module) *module {
	m := &module{bindings: map[*resolve.Binding]*binding{}, starred: map[syntax.Node]*binding{}, secrets: hardcoded.Find(tree)}
	m.File = rewrite.New(tree, rewrite.Sections{
		IsStandard: repo.IsStandard,
		IsOwn: func(top string) bool {
			return top == support.Package || top == support.RunsModule || slices.Contains(m.ownImports, top)
		},
	})
	m.code = taskcode.Of(tree, tree)
	m.Nodes() // indexed here, while modules are made side by side
	return m
}

// A place is a module or package of the repository, or a member of a module.
type place struct {
	stem   string // its path, without .py or /__init__.py
	member string
}

// A dagFile is a file that yields DAGs.
type dagFile struct {
	*module
	reading *reader.Reading
	flows   []*Flow
}

func (c *converter) loadDAGFiles() []*dagFile {
	byFile := map[string][]*Flow{}
	c.firstWithID = map[string]*dag.DAG{}
	for _, d := range c.result.DAGs {
		c.firstWithID[d.ID] = cmp.Or(c.firstWithID[d.ID], d)
		byFile[d.File] = append(byFile[d.File], &Flow{DAGID: d.ID, File: d.File, DAG: d, Form: FormSupport, Manual: []ManualStep{}, Bridged: []BridgedTask{}})
	}
	c.prepare(byFile)
	var files []*dagFile
	for _, reading := range c.result.Readings {
		if byFile[reading.File] == nil {
			continue
		}
		m := c.load(c.repo.Name(reading.File), reading.Importer)
		if m == nil {
			continue
		}
		for _, imported := range reading.Imports { // importlib may have led to more
			if imported.File != "" {
				c.importModule(m, imported.Module)
			}
		}
		files = append(files, &dagFile{m, reading, byFile[reading.File]})
	}
	for _, d := range c.result.DAGs {
		for _, t := range d.Tasks {
			if m, span := c.at(t.Place); m != nil && !slices.Contains(m.declared, span) {
				m.declared = append(m.declared, span)
			}
		}
	}
	return files
}

// prepare does for the DAG files, side by side, the work that needs no other file.
func (c *converter) prepare(files map[string][]*Flow) {
	workers := parallel.AtMost(runtime.GOMAXPROCS(0))
	workers.Go(func() { support.Files(nil) }) // parses the core of the package
	for file := range files {
		if tree := c.result.Module(file); tree != nil {
			prepared := sync.OnceValue(func() *module { return newModule(tree) })
			c.prepared[c.repo.Name(file)] = prepared
			workers.Go(func() { prepared() })
		}
	}
	workers.Wait()
}

// at returns the module and span of one of the reader's places. The module is nil if it is not in the project.
func (c *converter) at(p dag.Place) (*module, syntax.Span) {
	return c.modules[c.repo.Name(p.File)], syntax.Span{Start: p.Start, End: p.End}
}

// load returns a module, with all that it imports from the repository, or nil if it cannot be parsed.
func (c *converter) load(name string, importer repo.Importer) *module {
	if m, tried := c.modules[name]; tried {
		return m
	}
	c.modules[name] = nil
	var m *module
	if prepared := c.prepared[name]; prepared != nil {
		m = prepared()
	} else if tree := c.treeOf(name); tree != nil {
		m = newModule(tree)
	} else {
		return nil
	}
	m.name, m.importer = name, importer
	c.modules[name], c.order = m, append(c.order, m)
	for _, n := range m.Nodes() {
		switch n := n.(type) {
		case *syntax.Import:
			for _, alias := range n.Names {
				c.linkImport(m, alias)
			}
		case *syntax.ImportFrom:
			c.linkImportFrom(m, n)
		}
	}
	return m
}

// treeOf returns nil for a file that cannot be read as Python.
func (c *converter) treeOf(name string) *syntax.Module {
	if tree := c.result.Module(c.repo.Display(name)); tree != nil {
		return tree
	}
	tree, _ := c.repo.Parse(name)
	return tree
}

// importModule loads the repository's module of a dotted name, with the packages around it, and returns its stem.
func (c *converter) importModule(m *module, dotted string) (stem string, local bool) {
	found, local := c.repo.FindModule(dotted, m.importer)
	if !local || strings.HasPrefix(dotted, "airflow.") { // no flow can import it under that name
		return "", false
	}
	if found.Package != "" {
		c.ownName, c.anchors = found.Package, append(c.anchors, ".")
	} else if !slices.Contains(c.roots, found.Root) {
		c.roots = append(c.roots, found.Root)
	}
	top, _, _ := strings.Cut(dotted, ".")
	m.ownImports = append(m.ownImports, top)
	for _, file := range found.Files {
		c.importFile(m, file)
	}
	return found.Stem, true
}

func (c *converter) importFile(m *module, file string) {
	if file == "" {
		return
	}
	if imported := c.load(file, m.importer); imported != nil {
		imported.isImported, m.imports = true, append(m.imports, imported)
	}
}

func (c *converter) linkImport(m *module, alias *syntax.Alias) {
	b := m.binding(alias)
	stem, local := c.importModule(m, alias.Name)
	if !local {
		c.linkForeign(m, alias, alias.Name)
		return
	}
	c.importLocal(m, alias, stem)
	if alias.AsName == "" { // "import a.b.c" binds a
		stem = path.Join(stem, strings.Repeat("../", strings.Count(alias.Name, ".")))
	}
	b.target = &place{stem: stem}
}

func (c *converter) linkImportFrom(m *module, n *syntax.ImportFrom) {
	for _, alias := range n.Names {
		b, dotted := m.binding(alias), n.Module+"."+alias.Name
		var stem string
		if n.Level > 0 {
			stem = repo.RelativeImport(n, m.name)
			for i := range strings.Count(n.Module, ".") {
				c.importFile(m, c.repo.FileOf(path.Join(stem, strings.Repeat("../", i+1))))
			}
		} else if sub, ok := c.importModule(m, dotted); ok {
			stem = path.Dir(sub)
		} else if stem, ok = c.importModule(m, n.Module); !ok {
			c.linkForeign(m, alias, dotted)
			continue
		}
		c.importLocal(m, alias, stem)
		b.target = &place{stem, alias.Name}
		if sub := path.Join(stem, alias.Name); c.repo.FileOf(sub) != "" {
			c.importLocal(m, alias, sub)
		}
		if from := c.modules[c.repo.FileOf(stem)]; from != nil {
			from.export(alias.Name)
			if alias.Name == "*" {
				m.stars = append(m.stars, from)
			}
		}
	}
}

func (c *converter) importLocal(m *module, alias *syntax.Alias, stem string) {
	file := c.repo.FileOf(stem)
	if c.importFile(m, file); file != "" && c.modules[file] == nil {
		m.block(alias, BlockFile, path.Base(file), c.repo.Display(file)+" cannot be read as Python", "Fix that file and convert again.")
	}
}

func (m *module) export(name string) {
	for own := range m.Top.Variables {
		if name == own || name == "*" {
			m.topLevel(own).exported = true
		}
	}
}

func (c *converter) linkForeign(m *module, alias *syntax.Alias, dotted string) {
	top, _, _ := strings.Cut(dotted, ".")
	if library := passedOnFrom(alias.Name); library != "" && top == "airflow" && translation(dotted) == nil && m.DropImport(alias) {
		direct := rewrite.Import{Module: library, Name: alias.Name, Local: cmp.Or(alias.AsName, alias.Name)}
		m.foreign = append(m.foreign, library)
		m.AddImport(direct)
		return
	}
	// Nothing else says that a library of the company's own is built on Airflow.
	isAirflowsKind := slices.ContainsFunc([]string{"Operator", "Sensor", "Hook"}, func(end string) bool { return strings.HasSuffix(dotted, end) })
	if needsAirflow(top) || (isAirflowsKind && !repo.IsStandard(top) && !repo.IsWellKnown(top)) {
		m.binding(alias).fromAirflow = true
		m.airflowImports = append(m.airflowImports, alias)
		m.DropImport(alias)
	} else {
		m.foreign = append(m.foreign, dotted)
	}
}

// passedOnFrom returns the library of a name that Airflow's modules only import, and that DAGs take from them, or "".
func passedOnFrom(name string) string {
	return map[string]string{
		"date": "datetime", "datetime": "datetime", "timedelta": "datetime", "relativedelta": "dateutil.relativedelta",
		"Path": "pathlib", "cached_property": "functools", "Any": "typing", "Dict": "typing", "List": "typing", "Optional": "typing",
	}[name]
}

// needsAirflow reports whether a top-level package is Airflow, or cannot be imported without it.
func needsAirflow(top string) bool {
	return strings.Contains(top, "airflow") || strings.Contains(top, "_provider") || strings.HasPrefix(top, "astronomer") || reader.IsGenerator(top)
}

// closure returns a module and all that it imports, directly or not.
func (m *module) closure() []*module {
	all := []*module{m}
	for i := 0; i < len(all); i++ {
		for _, next := range all[i].imports {
			if !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}
