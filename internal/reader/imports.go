package reader

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/stdlib"
	"dagwright/internal/repo"
)

func (s *session) evalConfig(name string) eval.Config {
	return eval.Config{
		Files: importable{s.repo.Files, s.job}, LibraryRoot: repo.LibraryRoot, Path: s.repo.Importer(name).Path, Env: s.opts.Env, Host: s, Hooks: hooks(),
		Library: func(in *eval.Interp, name string) eval.Value { return sessionOf(in).importLibrary(name) },
	}
}

func (s *session) importer() repo.Importer {
	return repo.Importer{Path: s.in.SearchPath(), DAGFile: s.source.Path}
}

// imported hears of each import. Python and Airflow are installed for sure. So is a well-known
// library, unless the code itself doubts that by catching ImportError alone.
func (s *session) imported(name string, module eval.Value) {
	s.noteImport(name, module)
	top, _, _ := strings.Cut(name, ".")
	if m, isModule := module.(*eval.Module); (!isModule || m.Tree == nil) && s.isNotInstalled(name) {
		s.in.Raise("ModuleNotFoundError", "No module named '%s'", name)
	}
	if _, isLibrary := module.(*eval.Unknown); !isLibrary || top == "airflow" || repo.IsStandard(top) {
		return
	}
	if !repo.IsWellKnown(top) || !s.in.Handles(eval.BuiltinClass("Exception")) {
		s.in.AssumeInstalled(top)
	}
}

// lacks reports whether an import that finds nothing fails in Airflow too.
func (s *session) lacks(name string, folders []string) bool {
	if top, _, _ := strings.Cut(name, "."); slices.Contains(s.evaluated, top) {
		env := s.wholeVirtualenv()
		return env != nil && !env.HasCompiled(folders, lastPart(name))
	}
	if top, _, _ := strings.Cut(name, "."); IsGenerator(top) || !s.repo.Lacks(name, folders, s.importer()) {
		return false
	}
	if other := s.repo.OtherSupplier(name, s.importer()); other != "" {
		why := s.in.Origin(eval.Assumed, "it does not come from %s", s.repo.Display(other))
		why.Location = true
		s.in.Rely(why)
	}
	return true
}

// importLibrary supplies what is not found on sys.path in the ordinary way.
func (s *session) importLibrary(name string) eval.Value {
	from := s.importer()
	top, _, isSubmodule := strings.Cut(name, ".")
	if top == "airflow" {
		if local := s.repo.InsideAirflow(name, from); local != "" {
			return s.in.Import(local)
		}
		return s.importAirflow(name)
	}
	if m := stdlib.Import(s.in, name); m != nil {
		return m
	}
	if name == hostModule && isModel(s.in.InLibrary()) {
		return s.importHost()
	}
	if m := s.importPackage(name, top, from); m != nil {
		return m
	}
	isInstalled := slices.Contains(s.installed, name) || slices.Contains(s.installed, top)
	switch provider, folder := s.provider(name, from); {
	case provider == repo.Hidden, provider == repo.Namesake && isInstalled:
		return s.in.Foreign(name)
	case provider == repo.Checkout && !isSubmodule:
		return s.importCheckout(name)
	case isInstalled:
	case provider == repo.Namesake:
		s.guessed = append(s.guessed, name)
	case provider == repo.RenamedCheckout && !isSubmodule:
		s.guessed = append(s.guessed, name)
		s.assumeHere(&s.everywhere, name+" is this repository, whose folder has that in its name, and no installed library")
		return s.importCheckout(name)
	case provider == repo.Elsewhere:
		return s.importByGuess(name, folder)
	}
	return nil
}

// A searchPath is a value of sys.path, and the same as one string.
type searchPath struct {
	folders []string
	joined  string
}

// provider is [repo.Snapshot.Provider], worked out once for all DAG files of a folder: each of them imports much the same.
func (s *session) provider(name string, from repo.Importer) (repo.Provider, string) {
	type question struct{ name, path, near string }
	type answer struct {
		provider repo.Provider
		folder   string
	}
	if !slices.Equal(s.searchPath.folders, from.Path) {
		s.searchPath = searchPath{from.Path, strings.Join(from.Path, "\x00")}
	}
	near, _ := path.Split(from.DAGFile)
	found, _ := s.repo.Memo(question{name, s.searchPath.joined, near}, func() (any, error) {
		provider, folder := s.repo.Provider(name, from)
		return answer{provider, folder}, nil
	})
	return found.(answer).provider, found.(answer).folder
}

// importPackage supplies a library from its model or its installed source, unless the repository has its own.
func (s *session) importPackage(name, top string, from repo.Importer) eval.Value {
	hasModel := modelled()[top]
	if !hasModel && (name != top || s.repo.Virtualenv() == nil) {
		return nil
	}
	// A folder of configuration that is named after the library does not hide it.
	provider, _ := s.provider(top, from)
	if file, _ := s.repo.FindIn(from.Path, top, s.in.Here().File.Path); file != "" && provider != repo.Hidden || provider == repo.Checkout {
		return nil
	}
	if hasModel {
		return s.importModel(name, top)
	}
	return s.importInstalled(top)
}

// importCheckout imports the repository's root as a package.
func (s *session) importCheckout(name string) eval.Value {
	file := s.repo.Abs("__init__.py")
	if !s.repo.IsFile(file) {
		file = ""
	}
	return s.in.ImportFrom(name, file, []string{s.repo.Root()})
}

// importByGuess imports from a folder that is on sys.path only for this one import.
func (s *session) importByGuess(name, folder string) eval.Value {
	if slices.Contains(s.guessed, name) || s.in.Here().File.Path == folder+"/"+name+".py" {
		return nil
	}
	s.guessed = append(s.guessed, name)
	s.assumeHere(&s.everywhere, fmt.Sprintf("%s is imported from the folder %s, which is taken to be on Python's path", name, s.repo.Display(folder)))
	s.in.Call(s.in.Attr(s.in.SysPath(), "append"), eval.Str(folder))
	module := s.in.Import(name)
	_ = s.in.Try(func() { s.in.Call(s.in.Attr(s.in.SysPath(), "remove"), eval.Str(folder)) }) // the module may have removed it
	return module
}

// notePaths records the folders and data files that the reading used.
func (s *session) notePaths() {
	s.record.Importer = repo.Importer{Path: withNew(slices.Clone(s.in.SearchPath()), s.record.Importer.Path), DAGFile: s.source.Path}
	for _, opened := range s.in.Opened {
		located, _ := s.in.Locate(opened)
		s.record.Files = withNew(s.record.Files, []string{s.repo.Display(located)})
	}
}

// withNew appends the items that a list does not have yet.
func withNew(list, items []string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
