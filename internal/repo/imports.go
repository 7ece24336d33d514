package repo

import (
	"path"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// Imported returns the names of the files that an import statement in a file loads directly.
func (s *Snapshot) Imported(statement syntax.Node, file string, from Importer) (files []string) {
	add := func(dotted string) {
		if m, found := s.FindModule(dotted, from); found {
			files = append(files, m.Files...)
		}
	}
	switch n := statement.(type) {
	case *syntax.Import:
		for _, alias := range n.Names {
			add(alias.Name)
		}
	case *syntax.ImportFrom:
		stem := RelativeImport(n, file)
		for _, alias := range n.Names {
			if n.Level == 0 {
				add(n.Module)
				add(n.Module + "." + alias.Name)
			} else {
				files = append(files, s.FileOf(stem), s.FileOf(path.Join(stem, alias.Name)))
			}
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool { return name == "" || name == file })
}

// RelativeImport returns the stem of the module that "from .x import y" names in a file.
func RelativeImport(n *syntax.ImportFrom, file string) string {
	return path.Join(file, strings.Repeat("../", n.Level), strings.ReplaceAll(n.Module, ".", "/"))
}

// An Import is a statement that loads files of the repository.
type Import struct {
	syntax.Stmt
	InFunction bool
	Files      []string
}

// Imports returns those of a file, in order. They must not be changed.
func (s *Snapshot) Imports(file string, from Importer) []Import {
	type key struct{ imports, from string }
	return Once(s.Files, key{file, from.Key()}, func() (imports []Import) {
		tree, err := s.Parse(file)
		if err != nil {
			return nil
		}
		syntax.EachStatement(tree, func(statement syntax.Stmt, inFunction bool) {
			if files := s.Imported(statement, file, from); len(files) > 0 {
				imports = append(imports, Import{statement, inFunction, files})
			}
		})
		return imports
	})
}

// WithImports returns the names of some files and of all that they import,
// directly or not, inside functions too. Each is listed once.
func (s *Snapshot) WithImports(files []string, from Importer) (all []string) {
	seen := map[string]bool{}
	add := func(names []string) {
		for _, name := range names {
			if !seen[name] {
				seen[name], all = true, append(all, name)
			}
		}
	}
	add(files)
	for i := 0; i < len(all); i++ {
		for _, statement := range s.Imports(all[i], from) {
			add(statement.Files)
		}
	}
	return all
}
