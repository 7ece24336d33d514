package check

import (
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/repo"
)

// A scope is a folder that is read whole, and the paths in or near it that were asked about.
type scope struct {
	folder string
	paths  []string
}

func scopesOf(paths []string, within string) []scope {
	var scopes []scope
	for _, path := range paths {
		folder := repo.Surroundings(path, within)
		i := slices.IndexFunc(scopes, func(s scope) bool { return s.folder == folder })
		if i < 0 {
			i, scopes = len(scopes), append(scopes, scope{folder: folder})
		}
		scopes[i].paths = append(scopes[i].paths, path)
	}
	return scopes
}

// everything is the scope of a pass whose sheet may serve any question.
func everything() scope { return scope{} }

// covers reports whether a file was asked about.
func (s scope) covers(file string) bool {
	return slices.ContainsFunc(s.paths, func(path string) bool {
		return file == path || strings.HasPrefix(file, strings.TrimSuffix(path, string(filepath.Separator))+string(filepath.Separator))
	})
}
