package repo

import (
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// foldersUp yields the base and each folder above it.
func (s *Snapshot) foldersUp() iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := s.Base; yield(folder) && folder != "."; folder = path.Dir(folder) {
		}
	}
}

// textsIn returns the texts of the files in a folder that describe the set-up, and whose names are wanted.
func (s *Snapshot) textsIn(folder string, wanted func(name string) bool) (texts []string) {
	for _, entry := range s.listFor(setUpFiles, folder) {
		if entry.Type().IsRegular() && describesSetUp(entry.Name()) && wanted(entry.Name()) {
			text, _ := s.Read(path.Join(folder, entry.Name())) // one that cannot be read says nothing
			texts = append(texts, string(text))
		}
	}
	return texts
}

// Requirements yields the texts of the files that say what is installed, for the base and then each folder above it.
func (s *Snapshot) Requirements() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for folder := range s.foldersUp() {
			if !yield(s.textsIn(folder, listsRequirements)) {
				return
			}
		}
	}
}

func describesSetUp(name string) bool { return listsRequirements(name) || isLockFile(name) }

// RequirementFiles names the files whose texts [Snapshot.Requirements] yields.
func (s *Snapshot) RequirementFiles() (names []string) {
	for folder := range s.foldersUp() {
		for _, entry := range s.listFor(setUpFiles, folder) {
			if entry.Type().IsRegular() && listsRequirements(entry.Name()) {
				names = append(names, path.Join(folder, entry.Name()))
			}
		}
	}
	return names
}

func listsRequirements(name string) bool {
	return name == "pyproject.toml" || name == "Pipfile" || describesImage(name) || isRequirementsFile(name)
}

func isRequirementsFile(name string) bool {
	return strings.HasPrefix(name, "requirements") && strings.HasSuffix(name, ".txt")
}

func describesImage(name string) bool { return name == "Dockerfile" || isComposeFile(name) }

func isComposeFile(name string) bool {
	return strings.HasPrefix(name, "docker-compose.y") || strings.HasPrefix(name, "compose.y")
}

func isLockFile(name string) bool {
	return name == "uv.lock" || name == "poetry.lock" || name == "pdm.lock"
}

func sameDistribution(a, b string) bool {
	plain := func(r rune) rune {
		if r == '_' || r == '.' {
			return '-'
		}
		return r
	}
	return len(a) == len(b) && strings.EqualFold(strings.Map(plain, a), strings.Map(plain, b))
}

// Release returns the release of a distribution that the repository pins or locks, or else the installed one; or "".
func (s *Snapshot) Release(distribution string) string {
	release, _ := s.Memo("release "+distribution, func() (any, error) {
		name := strings.ReplaceAll(regexp.QuoteMeta(distribution), "-", "[-_]")
		pin := regexp.MustCompile(`(?im)^[^#\n]*?\b` + name + `(?:(?:\[[^\]]*\])?\s*==\s*|"\r?\nversion = ")(\d+(?:\.\d+)*)`)
		for folder := range s.foldersUp() {
			for _, text := range s.textsIn(folder, describesSetUp) {
				if found := pin.FindStringSubmatch(text); found != nil {
					return found[1], nil
				}
			}
		}
		if env := s.Virtualenv(); env != nil {
			return env.Release(distribution), nil
		}
		return "", nil
	})
	return release.(string)
}

var (
	// dependencyList is the array of a pyproject.toml, whose strings may hold brackets.
	dependencyList = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^dependencies\s*=\s*\[((?:"[^"]*"|'[^']*'|#.*|[^\]])*)\]`)
	})
	quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#.*|"([^"]*)"|'([^']*)'`) })
)

// declared returns the dependencies in a folder's pyproject.toml.
func (s *Snapshot) declared(folder string) (requirements []string) {
	text, _ := s.Read(path.Join(folder, "pyproject.toml"))
	if list := dependencyList().FindSubmatch(text); list != nil {
		for _, item := range quotedText().FindAllStringSubmatch(string(list[1]), -1) {
			if requirement := item[1] + item[2]; requirement != "" {
				requirements = append(requirements, requirement)
			}
		}
	}
	return requirements
}

// isDeployedAs reports whether an environment is that of a locked project which is a whole deployment: it
// depends on Airflow itself, its dependencies are installed, and no image adds to them. A requirements.txt
// does not show that, as it often lists Airflow only for tests, beside a managed service with more packages.
func (s *Snapshot) isDeployedAs(env *Virtualenv, home string) (hasAirflow bool) {
	project, inside := relative(s.Dir, filepath.Dir(home))
	if !inside || len(s.textsIn(project, isLockFile)) == 0 {
		return false
	}
	for folder := range s.foldersUp() {
		if len(s.textsIn(folder, describesImage)) > 0 {
			return false
		}
	}
	for _, requirement := range s.declared(project) {
		name := requirement[:strings.IndexAny(requirement+" ", " \t[=<>~!;@(")]
		if env.Release(name) == "" && !strings.Contains(requirement, ";") { // a marker may leave it out
			return false
		}
		hasAirflow = hasAirflow || sameDistribution(name, "apache-airflow")
	}
	return hasAirflow
}

// volume matches a Compose file's mount of a folder beside it, such as ./dags:/opt/airflow/dags.
var volume = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*-\s*["']?(?:\$\{PWD\}|\.)(/[^:\s]*)?:(/[^:\s"']+)`)
})

// withDefault matches a Compose file's ${NAME:-default}.
var withDefault = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+:?-([^}]*)\}`) })

// declaredMounts are the volumes of the repository's Compose files, innermost first.
func (s *Snapshot) declaredMounts() (mounts []Mount) {
	for folder := range s.foldersUp() {
		for _, text := range s.textsIn(folder, isComposeFile) {
			for _, found := range volume().FindAllStringSubmatch(withDefault().ReplaceAllString(text, "$1"), -1) {
				if name := path.Join(folder, "."+found[1]); s.IsDir(name) {
					mounts = append(mounts, Mount{At: path.Clean(found[2]), Name: name, Declared: true})
				}
			}
		}
	}
	// Services that put different folders at one path leave it open which is meant.
	all := slices.Clone(mounts)
	mounts = slices.DeleteFunc(mounts, func(m Mount) bool {
		return slices.ContainsFunc(all, func(other Mount) bool { return other.At == m.At && other.Name != m.Name })
	})
	slices.SortStableFunc(mounts, func(a, b Mount) int { return len(b.At) - len(a.At) })
	return mounts
}
