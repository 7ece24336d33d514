package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/source"
)

// LibraryRoot is the absolute path, on no machine, beneath which libraries' source is shown.
const LibraryRoot = "/<libraries>"

// SitePackages is the path of a Virtualenv's files.
const SitePackages = LibraryRoot + "/site-packages"

// A Virtualenv is the packages that are installed beside Airflow. Nothing in it is run.
type Virtualenv struct {
	*Files
	// Whole is set if Airflow is known to run with these packages and no others.
	Whole bool

	release func() error
}

// findVirtualenv returns the first environment that has Airflow, in the order of ty and
// pyright: the one that is named or configured, the active one, the project's own. It may return nil.
func (s *Snapshot) findVirtualenv(opts Options) *Virtualenv {
	candidates := []string{opts.Virtualenv}
	if opts.Virtualenv == "" {
		candidates = []string{s.pyrightVirtualenv(), opts.ActiveVirtualenv}
		for folder := range s.foldersUp() {
			candidates = append(candidates, s.OnDisk(path.Join(folder, ".venv")), s.OnDisk(path.Join(folder, "venv")))
		}
	}
	for _, home := range candidates {
		if env := s.openVirtualenv(home, opts.Within); env != nil {
			// An earlier revision had its own packages.
			env.Whole = opts.Revision == nil && (opts.Virtualenv != "" || s.isDeployedAs(env, home)) && env.isSelfContained(home, s.Dir)
			return env
		}
	}
	return nil
}

func (s *Snapshot) pyrightVirtualenv() string {
	var config struct{ VenvPath, Venv string }
	if text, err := s.Read("pyrightconfig.json"); err != nil || json.Unmarshal(text, &config) != nil || config.Venv == "" {
		return ""
	}
	if filepath.IsAbs(config.VenvPath) {
		return filepath.Join(config.VenvPath, config.Venv)
	}
	return filepath.Join(s.Dir, config.VenvPath, config.Venv)
}

func (s *Snapshot) openVirtualenv(home, within string) *Virtualenv {
	if home == "" || !isFolder(home) {
		return nil
	}
	sites, _ := fs.Glob(os.DirFS(home), "lib/python3*/site-packages") // the pattern is valid
	site, err := RealPath(filepath.Join(home, cmp.Or(append(sites, "Lib/site-packages")...)))
	if err != nil || !isWithin(within, site) {
		return nil
	}
	fsys, release, err := source.OpenBeneath(site)
	if err != nil {
		return nil
	}
	env := &Virtualenv{Files: NewFiles(fsys, SitePackages), release: release}
	if env.tracer = s.tracer; s.tracer != nil {
		env.digests = &digests{}
	}
	if env.Airflow() == "" {
		_ = release() // nothing was written
		return nil
	}
	return env
}

// isWithin reports whether a real path may be read. There is no bound if folder is "".
func isWithin(folder, real string) bool {
	bound, err := RealPath(folder)
	_, inside := relative(bound, real)
	return folder == "" || err == nil && inside
}

// Airflow returns the release of Airflow that is installed.
func (v *Virtualenv) Airflow() string {
	return cmp.Or(v.Release("apache-airflow"), v.Release("apache-airflow-core"))
}

// Release returns the installed release of a distribution, or "".
func (v *Virtualenv) Release(distribution string) string {
	entries, _ := v.List(".")
	for _, e := range entries {
		if stem, isRecord := strings.CutSuffix(e.Name(), ".dist-info"); isRecord {
			if name, release, _ := strings.Cut(stem, "-"); sameDistribution(name, distribution) {
				return release
			}
		}
	}
	return ""
}

// isSelfContained reports whether all that can be imported lies in site-packages or in the repository.
func (v *Virtualenv) isSelfContained(home, repository string) bool {
	settings, _ := os.ReadFile(filepath.Join(home, "pyvenv.cfg")) // a conda environment has none
	if bytes.Contains(bytes.ToLower(settings), []byte("include-system-site-packages = true")) {
		return false
	}
	entries, _ := v.List(".")
	for _, e := range entries {
		switch name := e.Name(); {
		case strings.HasSuffix(name, "_finder.py"), path.Ext(name) == ".egg-link":
			return false
		case path.Ext(name) == ".pth":
			text, _ := v.Read(name)
			for line := range strings.Lines(string(text)) {
				line = strings.TrimSpace(line)
				isFolder := line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "import ")
				if _, inside := relative(repository, line); isFolder && !inside {
					return false
				}
			}
		}
	}
	return true
}

// Extends reports whether a top-level module imports Airflow, and is small enough to be evaluated for each DAG file.
func (v *Virtualenv) Extends(top string) bool {
	const maxModules = 500
	extends, _ := v.Memo("extends "+top, func() (any, error) {
		file, folders := v.FindIn([]string{SitePackages}, top, "")
		modules := []string{file}
		for len(folders) > 0 && len(modules) <= maxModules {
			folder := folders[0]
			folders = folders[1:]
			entries, _ := v.List(folder)
			for _, e := range entries {
				if e.IsDir() && !IsToolFolder(e.Name()) {
					folders = append(folders, folder+"/"+e.Name())
				} else if path.Ext(e.Name()) == ".py" {
					modules = append(modules, folder+"/"+e.Name())
				}
			}
		}
		return len(modules) <= maxModules && slices.ContainsFunc(modules, func(module string) bool {
			return module != "" && v.mentions(module, "from airflow", "import airflow")
		}), nil
	})
	return extends == true
}

func (f *Files) mentions(file string, phrases ...string) bool {
	text, giveBack, _ := f.Borrow(file) // what cannot be read mentions nothing
	defer giveBack()
	return slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(text, []byte(phrase)) })
}

// Lacks reports whether a module is surely not installed. A package's own code can supply
// modules that have no file, so only Airflow's providers are looked into, and only those that show no sign of it.
func (v *Virtualenv) Lacks(dotted string) bool {
	folders, parent := []string{SitePackages}, ""
	isProvider := strings.HasPrefix(dotted, "airflow.providers.")
	for part := range strings.SplitSeq(dotted, ".") {
		file, inner := v.FindIn(folders, part, "")
		if file == "" && inner == nil {
			maySupply := parent != "" && (!isProvider || v.mentions(parent, "sys.modules", "add_deprecated_classes"))
			return folders != nil && !maySupply && !v.HasCompiled(folders, part)
		}
		folders, parent = inner, file
	}
	return false
}

// HasCompiled reports whether one of some folders has a module of this name that is not source.
func (v *Virtualenv) HasCompiled(folders []string, base string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		entries, _ := v.List(folder)
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), base+".") })
	})
}

// checkVirtualenv refuses a named environment that is there, but is of no use. One that is
// not there is passed over, as a checkout need not have one.
func (s *Snapshot) checkVirtualenv(opts Options) error {
	if opts.Virtualenv == "" || !isFolder(opts.Virtualenv) || s.Virtualenv() != nil {
		return nil
	}
	if real, err := RealPath(opts.Virtualenv); err == nil && !isWithin(opts.Within, real) {
		return nil
	}
	return fmt.Errorf("%s has no Airflow in it: install Airflow there, or change the setting virtualenv", opts.Virtualenv)
}
