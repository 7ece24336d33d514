package repo

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// usualImportRoots returns the given import roots, and the folders that deployments commonly put on sys.path.
func (s *Snapshot) usualImportRoots() (folders []string) {
	names := slices.Concat(s.given, []string{s.DAGs})
	if s.Only == "" {
		names = append(names, s.Base)
	}
	for _, home := range []string{s.Home(), "."} {
		names = append(names, path.Join(home, "plugins"), path.Join(home, "config"), home)
	}
	for _, name := range append(names, "src", "include", path.Join(s.Home(), "include")) {
		if name, _ = s.Rel(name); s.IsDir(name) && !slices.Contains(folders, s.Abs(name)) {
			folders = append(folders, s.Abs(name))
		}
	}
	return folders
}

// An Importer is where an import is looked for.
type Importer struct {
	// Path is sys.path, as absolute paths.
	Path []string
	// DAGFile is the absolute path of the file that Airflow started from.
	DAGFile string
}

// Key is the same for two importers that find the same modules.
func (from Importer) Key() string {
	return strings.Join(from.Path, "\x00") + "\x00" + path.Dir(from.DAGFile)
}

// Importer returns what a DAG file starts with. The folders named dags around it
// come first, nearest first, for repositories that hold several projects.
func (s *Snapshot) Importer(dagFile string) Importer {
	from := Importer{Path: s.usual, DAGFile: s.Abs(dagFile)}
	for folder := path.Dir(dagFile); folder != "." && folder != s.DAGs; folder = path.Dir(folder) {
		if path.Base(folder) != dagsName {
			continue
		}
		at := min(len(s.given), len(s.usual))
		if s.DAGs == s.Base && path.Base(s.Base) == dagsName {
			at = len(s.usual) // Airflow itself would look in the given folder first
		}
		home := s.Abs(path.Dir(folder))
		from.Path = slices.Insert(slices.Clone(from.Path), at+len(from.Path)-len(s.usual), s.Abs(folder), home+"/plugins", home)
	}
	return from
}

// FindIn looks for one part of a dotted name as CPython's path finder does: a package,
// a file, and last a namespace package. It returns the module's file, and a package's
// folders; all are absolute paths. The file except is passed over.
func (f *Files) FindIn(folders []string, base, except string) (file string, packageFolders []string) {
	for _, folder := range folders {
		name, inside := f.Rel(folder)
		if !inside {
			continue
		}
		if mode, err := f.typeIn(name, base); err == nil && mode.IsDir() {
			inner := path.Join(folder, base)
			if f.IsFile(inner + "/__init__.py") {
				return inner + "/__init__.py", []string{inner}
			}
			packageFolders = append(packageFolders, inner)
		}
		if _, err := f.entry(name, base+".py"); err == nil && path.Join(folder, base+".py") != except {
			return path.Join(folder, base+".py"), nil
		}
	}
	return "", packageFolders
}

// offers reports whether any of some folders has a module, package or plain folder of a dotted name.
func (f *Files) offers(folders []string, dotted string) bool {
	stem := "/" + strings.ReplaceAll(dotted, ".", "/")
	return slices.ContainsFunc(folders, func(folder string) bool { return f.IsDir(folder+stem) || f.IsFile(folder+stem+".py") })
}

// FileOf returns the file of the package or module at a path without an ending, or "".
func (f *Files) FileOf(stem string) string {
	for _, name := range []string{path.Join(stem, "__init__.py"), stem + ".py"} {
		if f.IsFile(name) {
			return name
		}
	}
	return ""
}

// A Provider is where a module comes from.
type Provider uint8

// The providers. The last three are guesses, which the reader drops if the file then fails.
const (
	Installed Provider = iota // no folder of sys.path has its top-level name
	OnPath                    // a folder of sys.path
	// Hidden is an installed library that hides something of its name, since Airflow appends to sys.path.
	Hidden
	// Checkout is the repository itself, deployed beneath the dags folder as a package of its folder's or its mount's name.
	Checkout
	// RenamedCheckout is the same, for a name that is only a part of the folder's, as with "name-main".
	RenamedCheckout
	// Namesake is a module on sys.path whose top-level name is that of a well-known library.
	Namesake
	// Elsewhere is a folder of the repository that is not known to be on sys.path.
	Elsewhere
)

// Provider says where the module of a dotted name comes from. For Elsewhere,
// which it considers only for a top-level name, it also returns the folder.
func (s *Snapshot) Provider(dotted string, from Importer) (_ Provider, folder string) {
	const shortestPart = 9 // a shorter name is part of too many folders' names
	top, rest, _ := strings.Cut(dotted, ".")
	own := strings.ReplaceAll(path.Base(s.root), "-", "_")
	onPath, isLibrary := s.offers(from.Path, top), IsStandard(top) || IsWellKnown(top)
	switch {
	case onPath && !isLibrary:
		return OnPath, ""
	case onPath && IsWellKnown(top) && s.offers(from.Path, dotted):
		return Namesake, ""
	case onPath:
		return Hidden, ""
	case isLibrary:
	case top == own || s.isMountedAs(top):
		return Checkout, ""
	case len(top) >= shortestPart && strings.Contains(own, top):
		return RenamedCheckout, ""
	case rest == "":
		if folder = s.nearestFolderWith(top, from.DAGFile); folder != "" {
			return Elsewhere, folder
		}
	}
	return Installed, ""
}

// isMountedAs reports whether a Compose file puts the whole repository into the dags folder under this name.
func (s *Snapshot) isMountedAs(name string) bool {
	return slices.ContainsFunc(s.Mounts, func(m Mount) bool {
		return m.Declared && m.Name == "." && strings.HasSuffix(m.At, "/"+dagsName+"/"+name)
	})
}

// nearestFolderWith returns the nearest folder around a DAG file that has a
// top-level module, or else the only one near the top of the repository.
func (s *Snapshot) nearestFolderWith(module, dagFile string) string {
	for dir := path.Dir(dagFile); len(dir) > len(s.root); dir = path.Dir(dir) {
		if s.offers([]string{dir}, module) {
			return dir
		}
	}
	if folders := s.homesOf(module); len(folders) == 1 {
		return folders[0]
	}
	return ""
}

// homesOf returns the folders near the top that hold a package or module.
func (s *Snapshot) homesOf(module string) (folders []string) {
	s.note(topLevelHomes, module, "")
	s.tracer.into(&trace{}, func() { folders = Once(s.Files, "near the top", s.modulesNearTheTop)[module] })
	return folders
}

// modulesNearTheTop gives the folders that hold each package and module of the top three levels.
func (s *Snapshot) modulesNearTheTop() map[string][]string {
	const maxFolders = 2000
	found, level := map[string][]string{}, []string{s.root}
	for range 3 {
		var next []string
		for _, dir := range level[:min(len(level), maxFolders)] {
			entries, _ := s.List(dir)
			for _, e := range entries {
				name, isModule := strings.CutSuffix(e.Name(), ".py")
				isDeployed := !IsToolFolder(name) && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "test") && !strings.HasSuffix(name, "venv")
				switch {
				case !isModule && (!e.IsDir() || !isDeployed):
				case isModule || s.FileOf(dir+"/"+name) != "":
					found[name] = append(found[name], dir)
				default:
					next = append(next, dir+"/"+name)
				}
			}
		}
		level = next
	}
	return found
}

// Lacks reports whether a module that was not found in its package's folders is missing on Airflow's machines too.
func (s *Snapshot) Lacks(dotted string, folders []string, from Importer) bool {
	top, _, _ := strings.Cut(dotted, ".")
	base := dotted[strings.LastIndexByte(dotted, '.')+1:]
	for _, folder := range folders {
		if s.MayComeLater(folder+"/"+base+".py") || s.MayComeLater(folder+"/"+base+"/__init__.py") {
			return false
		}
	}
	file, topFolders := s.FindIn(from.Path, top, "")
	if file != "" || topFolders == nil {
		return true
	}
	// A folder with no __init__.py yields to an installed package of its name, or shares the name with one.
	if IsWellKnown(top) || s.mayBeInstalled(top) {
		return false
	}
	return slices.ContainsFunc(topFolders, func(folder string) bool { return s.holdsPython(folder, 2) })
}

// OtherSupplier returns a file that would supply a missing module, or a name in a module, if sys.path were not as
// we take it to be; or "". That cannot happen to what is found in the dags folder, which Airflow itself puts there.
func (s *Snapshot) OtherSupplier(dotted string, from Importer) string {
	parent, last := path.Split(strings.ReplaceAll(dotted, ".", "/"))
	parent = strings.TrimSuffix(parent, "/")
	used, _ := s.FindModule(strings.ReplaceAll(parent, "/", "."), from)
	if used.Root == s.DAGs && path.Base(s.DAGs) == dagsName {
		return ""
	}
	for _, name := range s.Tracked() {
		stem, isModule := strings.CutSuffix(name, ".py")
		stem = strings.TrimSuffix(stem, "/__init__")
		switch {
		case !isModule || stem == used.Stem:
		case strings.Contains("/"+stem+"/", "/"+parent+"/"+last+"/"):
			return name
		case strings.HasSuffix("/"+stem, "/"+parent):
			if text, _ := s.Read(name); bytes.Contains(text, []byte(last)) {
				return name
			}
		}
	}
	return ""
}

// holdsPython reports whether a folder has a module, in it or at most depth-1 folders further down.
func (f *Files) holdsPython(folder string, depth int) bool {
	entries, _ := f.List(folder)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return path.Ext(e.Name()) == ".py" || depth > 1 && e.IsDir() && f.holdsPython(folder+"/"+e.Name(), depth-1)
	})
}

// mayBeInstalled reports whether the name of a package that the repository installs has this word in it.
func (s *Snapshot) mayBeInstalled(word string) bool {
	mention := regexp.MustCompile(`(?i)(?:^|[\s"'\[,_-])` + strings.ReplaceAll(regexp.QuoteMeta(word), "_", "[-_]") + `(?:$|[\s"'\[\],=<>~@_-])`)
	for texts := range s.Requirements() {
		if slices.ContainsFunc(texts, mention.MatchString) {
			return true
		}
	}
	return false
}

// InsideAirflow returns the name on sys.path of a module that is imported as airflow.FOLDER.REST,
// or "". That works where a folder of the repository is deployed inside Airflow's own package.
// Two names must agree, so that a local helpers.py is not taken for airflow.utils.helpers.
func (s *Snapshot) InsideAirflow(dotted string, from Importer) string {
	folder, rest, _ := strings.Cut(strings.TrimPrefix(dotted, "airflow."), ".")
	if rest == "" || folder == "providers" {
		return ""
	}
	for _, dir := range from.Path {
		if path.Base(dir) == folder && (folder == dagsName || folder == "plugins") && s.offers([]string{dir}, rest) ||
			strings.Contains(rest, ".") && s.IsFile(dir+"/"+strings.ReplaceAll(rest, ".", "/")+".py") {
			return rest
		}
	}
	return ""
}

// A Module is a module or package of the repository.
type Module struct {
	// Stem is its name without .py or /__init__.py, and Root the import root that it was found in.
	Stem, Root string
	// Package is set if the root is itself imported, as a package of this name.
	Package string
	// Files are those that importing it runs, outermost package first. A namespace package has none.
	Files []string
}

// FindModule returns the module that an import would load, without evaluating anything.
// Its Files must not be changed.
func (s *Snapshot) FindModule(dotted string, from Importer) (m Module, found bool) {
	top, _, _ := strings.Cut(dotted, ".")
	if IsStandard(top) {
		return m, false
	}
	key := moduleKey{dotted: top, path: strings.Join(from.Path, "\x00")}
	isOnPath, _ := s.onPath.get(s.tracer, key, func() (bool, error) { return s.offers(from.Path, top), nil })
	if key.dotted = dotted; !isOnPath && !IsWellKnown(top) && top != "airflow" {
		key.near = path.Dir(from.DAGFile)
	}
	searched, _ := s.searches.get(s.tracer, key, func() (search moduleSearch, _ error) {
		search.Module, search.found = s.findModule(dotted, from)
		search.Files = slices.Clip(search.Files)
		return search, nil
	})
	return searched.Module, searched.found
}

// A moduleKey is all that a search depends on. near is the DAG file's folder, for a module that is not on the path.
type moduleKey struct{ dotted, path, near string }

type moduleSearch struct {
	Module
	found bool
}

func (s *Snapshot) findModule(dotted string, from Importer) (m Module, found bool) {
	parts, folders := strings.Split(dotted, "."), from.Path
	provider, _ := s.Provider(dotted, from)
	switch {
	case parts[0] == "airflow":
		if local := s.InsideAirflow(dotted, from); local != "" {
			return s.findModule(local, from)
		}
		return m, false
	case provider == Hidden:
		return m, false
	case provider == Checkout || provider == RenamedCheckout:
		m, parts, folders = Module{Stem: ".", Package: parts[0]}, parts[1:], []string{s.root}
		if s.IsFile("__init__.py") {
			m.Files = []string{"__init__.py"}
		}
	case provider == Installed || provider == Elsewhere:
		_, folder := s.Provider(parts[0], from)
		if folders = []string{folder}; folder == "" {
			return m, false
		}
	}
	var file string
	for _, part := range parts {
		switch file, folders = s.FindIn(folders, part, ""); {
		case folders != nil:
			m.Stem, _ = s.Rel(folders[0])
		case file != "":
			m.Stem, _ = s.Rel(strings.TrimSuffix(file, ".py"))
		default:
			return m, false
		}
		if file != "" {
			name, _ := s.Rel(file)
			m.Files = append(m.Files, name)
		}
	}
	m.Root = path.Join(m.Stem, strings.Repeat("../", len(parts)))
	// A plain folder is too little to hide a library, or to be taken for an import root.
	return m, file != "" || provider == OnPath || m.Package != ""
}
