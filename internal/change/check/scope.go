package check

import (
	"iter"
	"path/filepath"
	"slices"

	"dagwright/internal/repo"
)

// A scope is a folder that is read whole, and the paths in or near it that were asked about.
type scope struct {
	folder string
	paths  map[string]bool
}

func scopesOf(paths []string, within string) []scope {
	var scopes []scope
	for _, path := range paths {
		folder := repo.Surroundings(path, within)
		i := slices.IndexFunc(scopes, func(s scope) bool { return s.folder == folder })
		if i < 0 {
			i, scopes = len(scopes), append(scopes, scope{folder, map[string]bool{}})
		}
		scopes[i].paths[filepath.Clean(path)] = true
	}
	return scopes
}

// everything is the scope of a pass whose sheet may serve any question.
func everything() scope { return scope{} }

// covers reports whether a file was asked about.
func (s scope) covers(file string) bool {
	for path := range pathsUp(file) {
		if s.paths[path] {
			return true
		}
	}
	return s.paths == nil
}

// pathsUp yields a path, and each folder above it.
func pathsUp(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}
