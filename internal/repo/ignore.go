package repo

import (
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Pattern is a line in the syntax of .gitignore, and the folder of the file that holds it.
type Pattern struct{ Folder, Line string }

// Patterns are those in force in a folder, outermost first.
type Patterns []Pattern

// Ignore reports whether the last pattern that matches a name leaves it out.
func (patterns Patterns) Ignore(name string, isDir bool) (ignored bool) {
	for _, p := range patterns {
		glob, negated := strings.CutPrefix(p.Line, "!")
		glob, onlyDirs := strings.CutSuffix(glob, "/")
		subject := path.Base(name)
		if strings.Contains(glob, "/") {
			glob, subject = strings.TrimPrefix(glob, "/"), strings.TrimPrefix(name, p.Folder+"/")
		}
		if (isDir || !onlyDirs) && doublestar.MatchUnvalidated(glob, subject) {
			ignored = !negated
		}
	}
	return ignored
}

// gitPatterns returns the lines of the .gitignore files in a folder and above it.
func (f *Files) gitPatterns(folder string) Patterns {
	patterns, _ := f.patterns.get(f.tracer, folder, func() (all Patterns, _ error) {
		if folder != "." {
			all = append(all, f.gitPatterns(path.Dir(folder))...)
		}
		text, _ := f.Read(path.Join(folder, ".gitignore")) // most folders have none
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				all = append(all, Pattern{folder, line})
			}
		}
		return all, nil
	})
	return patterns
}

// GitIgnores reports whether a .gitignore leaves out a file, which need not exist, or a folder around it.
func (f *Files) GitIgnores(file string) bool {
	name, inside := f.Rel(file)
	for isDir := f.IsDir(name); inside && name != "."; name, isDir = path.Dir(name), true {
		if f.gitPatterns(path.Dir(name)).Ignore(name, isDir) {
			return true
		}
	}
	return false
}

// MayComeLater reports whether a deployment may have a file that the repository lacks: git
// ignores it, as it does generated files and local settings, or it lies in a submodule
// that is not checked out, which leaves an empty folder.
func (f *Files) MayComeLater(file string) bool {
	folder, inside := f.Rel(file)
	for inside && !f.IsDir(folder) {
		folder = path.Dir(folder)
	}
	return f.isEmpty(folder) || f.GitIgnores(file)
}

// Tracked returns the names of the files that git would track, outside the folders of tools.
// They must not be changed.
func (f *Files) Tracked() []string { return Once(f, "tracked", f.listTracked) }

func (f *Files) listTracked() (names []string) {
	var walk func(folder string)
	walk = func(folder string) {
		entries, _ := f.List(folder) // what cannot be listed cannot be read either
		if _, isVirtualEnv := search(entries, "pyvenv.cfg"); isVirtualEnv {
			return
		}
		for _, e := range entries {
			switch name := path.Join(folder, e.Name()); {
			case IsToolFolder(e.Name()) || f.gitPatterns(folder).Ignore(name, e.IsDir()):
			case e.IsDir():
				walk(name)
			case e.Type().IsRegular() || e.Type()&fs.ModeSymlink != 0 && f.IsFile(name):
				names = append(names, name)
			}
		}
	}
	walk(".")
	return names
}
