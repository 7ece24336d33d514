// Package repo is the one view of a repository's files: on the disk, in a git
// revision, or with unsaved text laid over either.
//
// It alone knows the root, the dags folder, where a deployment mounts them,
// which folders are on Python's path, where a module or a template lies, and how
// large a file may be. Nothing outside the root is read but the virtualenv's
// packages, and all that is asked can be traced.
//
// A name is a slash path from the root. Results show paths from the base
// instead, which is the folder that the user gave: see [Snapshot.Display].
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/source"
)

// Options say which files a Snapshot shows. The zero value is the repository on the disk.
type Options struct {
	// Root is the folder outside which nothing is read. By default it is the repository around the path.
	Root string
	// Within, if set, is a folder that the inferred Root may not rise above.
	Within string
	// PythonPath adds import roots to those that are inferred.
	PythonPath []string
	// Virtualenv is the environment that Airflow is said to run in. Without one, an environment
	// that has Airflow is looked for, and ActiveVirtualenv is the one that the user's shell has activated.
	Virtualenv, ActiveVirtualenv string
	// NoVirtualenv leaves all installed packages unknown.
	NoVirtualenv bool
	// Revision, if set, is shown in place of its working tree, at the same paths.
	Revision *Revision
	// Unsaved is text, by name or by real path, that stands in for a file or adds one.
	Unsaved map[string][]byte
	// Traced records each [Question]. Every goroutine then needs a [Snapshot.Fork] of its own.
	Traced bool
}

// A Snapshot is a repository's files, and how Airflow is taken to be set up with them.
type Snapshot struct {
	*Files
	// Dir is the root, as this machine spells it.
	Dir string
	// Base is the name of the folder that was given, or of the given file's folder. Only is that file, if it was one.
	Base, Only string
	// DAGs is the name of the folder that Airflow is taken to be pointed at.
	DAGs string

	given      []string // the import roots that were asked for, as absolute paths
	usual      []string // those, and the ones that deployments commonly have
	virtualenv *Virtualenv
	release    func() error
}

// Open returns the repository around a Python file or a folder. If there is no such path, the error is fs.ErrNotExist.
func Open(given string, opts Options) (*Snapshot, error) {
	target, err := RealPath(given)
	if err != nil {
		return nil, err
	}
	root, err := opts.root(target)
	if err != nil {
		return nil, err
	}
	folder := root
	if opts.Revision != nil {
		if folder, err = opts.Revision.folderFor(root); err != nil {
			return nil, err
		}
	}
	fsys, release, err := source.OpenBeneath(folder)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Dir: root, release: release}
	if err := s.layOut(fsys, given, target, opts, RealPath); err != nil {
		return nil, errors.Join(err, release())
	}
	if opts.NoVirtualenv {
		return s, nil
	}
	s.virtualenv = s.findVirtualenv(opts)
	if err := s.checkVirtualenv(opts); err != nil {
		return nil, errors.Join(err, release())
	}
	return s, nil
}

// OpenFS is Open for files that are not on the disk, and fsys may be nil. The
// file or folder and the import roots are names; opts.Root is only a label.
func OpenFS(fsys fs.FS, name string, opts Options) (*Snapshot, error) {
	root, err := filepath.Abs(opts.Root)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Dir: root, release: func() error { return nil }}
	return s, s.layOut(fsys, name, s.OnDisk(name), opts, func(name string) (string, error) { return s.OnDisk(name), nil })
}

func (s *Snapshot) layOut(fsys fs.FS, given, target string, opts Options, resolve func(string) (string, error)) error {
	s.Files = NewFiles(fsys, path.Join("/", filepath.ToSlash(s.Dir)))
	if opts.Traced {
		s.tracer, s.digests = &tracer{&trace{}}, &digests{}
	}
	s.unsaved = map[string][]byte{}
	for file, text := range opts.Unsaved {
		if !filepath.IsAbs(file) {
			s.unsaved[file] = text
		} else if name, inside := relative(s.Dir, file); inside && opts.Unsaved[name] == nil {
			s.unsaved[name] = text
		}
	}
	name, inside := relative(s.Dir, target)
	if !inside {
		return fmt.Errorf("%s is outside %s, the folder that may be read", given, s.Dir)
	}
	for _, folder := range opts.PythonPath {
		resolved, err := resolve(folder)
		if err != nil {
			return fmt.Errorf("import root: %w", err)
		}
		extra, inside := relative(s.Dir, resolved)
		if !inside {
			return fmt.Errorf("the import root %s is outside %s, the folder that may be read", folder, s.Dir)
		}
		s.given = append(s.given, s.Abs(extra))
	}
	switch mode, err := s.Type(name); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", given, fs.ErrNotExist)
	case err != nil:
		return fmt.Errorf("%s: %w", given, err)
	case mode.IsDir():
		s.Base = name
	case path.Ext(name) != ".py":
		return fmt.Errorf("%s is not a Python file; give a .py file or a folder of DAGs", given)
	default:
		s.Base, s.Only = path.Dir(name), name
	}
	s.DAGs = s.findDAGsFolder()
	s.Mounts, s.usual = append(s.declaredMounts(), s.usualMounts()...), s.usualImportRoots()
	return nil
}

// Close ends the reading of files. What has been read stays valid.
func (s *Snapshot) Close() {
	_ = s.release() // nothing was written
	if s.virtualenv != nil {
		_ = s.virtualenv.release()
	}
}

// Virtualenv returns the packages that are installed beside Airflow, or nil if none were found.
func (s *Snapshot) Virtualenv() *Virtualenv { return s.virtualenv }

// OnDisk returns the absolute path of a name, as this machine spells it.
func (s *Snapshot) OnDisk(name string) string { return filepath.Join(s.Dir, filepath.FromSlash(name)) }

// Display returns a name or an absolute path as results show it: relative to the base.
func (s *Snapshot) Display(file string) string {
	name, _ := s.Rel(file)
	return Relative(s.Base, name)
}

// Name is the reverse of Display.
func (s *Snapshot) Name(displayed string) string {
	if s.Base == "." && displayed != "" {
		return displayed
	}
	return path.Join(s.Base, displayed)
}

// Relative returns the way from a folder to a file. Both are names.
func Relative(folder, name string) string {
	if rest, ok := strings.CutPrefix(name, folder+"/"); ok || folder == "." {
		return rest
	}
	way, _ := relative(filepath.FromSlash(folder), filepath.FromSlash(name))
	return way
}

// relative returns the slash path from root to target, and whether it stays inside root.
func relative(root, target string) (string, bool) {
	rel, err := filepath.Rel(root, target)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// RealPath makes a path absolute and resolves its links. Its end need not exist.
func RealPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(name) == name {
		return filepath.EvalSymlinks(name)
	}
	parent, err := RealPath(filepath.Dir(name))
	return filepath.Join(parent, filepath.Base(name)), err
}

// root finds the repository around a path: the nearest checkout, else the
// nearest folder that looks like a project's, widened to hold the import roots.
func (opts Options) root(target string) (root string, err error) {
	if opts.Root != "" {
		return RealPath(opts.Root)
	}
	within := ""
	if opts.Within != "" {
		if within, err = RealPath(opts.Within); err != nil {
			return "", err
		}
		if _, inside := relative(within, target); !inside {
			return within, nil
		}
	}
	root = projectFolder(ancestors(target, within))
	for _, folder := range opts.PythonPath {
		extra, err := RealPath(folder)
		for err == nil && root != within && root != filepath.Dir(root) {
			if _, inside := relative(root, extra); inside {
				break
			}
			root = filepath.Dir(root)
		}
	}
	return root, nil
}

// ancestors lists the folders at and above a path, nearest first. They end at
// within, and short of the user's home and the top of the file system.
func ancestors(target, within string) []string {
	for !isFolder(target) && target != filepath.Dir(target) {
		target = filepath.Dir(target)
	}
	home, _ := os.UserHomeDir()
	folders := []string{target}
	for dir := target; dir != within; {
		if dir = filepath.Dir(dir); dir == filepath.Dir(dir) || dir == home {
			break
		}
		folders = append(folders, dir)
	}
	return folders
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// nearestWith returns the index of the first folder that holds any of the names, or -1.
func nearestWith(folders []string, names ...string) int {
	return slices.IndexFunc(folders, func(dir string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	})
}

func nearestDAGsFolder(folders []string) int {
	return slices.IndexFunc(folders, func(dir string) bool { return filepath.Base(dir) == dagsName })
}

func projectFolder(folders []string) string {
	if i := nearestWith(folders, ".git"); i >= 0 {
		return folders[i]
	}
	i := max(0, nearestWith(folders, ".dagwright.yaml", "pyproject.toml", "setup.py", "requirements.txt", "airflow.cfg", "Dockerfile"))
	if dags := nearestDAGsFolder(folders); dags >= 0 {
		i = max(i, min(dags+1, len(folders)-1))
	}
	return folders[i]
}

// FlowProject returns the folder of the Prefect project that holds a file.
func FlowProject(file, within string) string {
	folders := ancestors(file, within)
	return folders[max(0, nearestWith(folders, "prefect.yaml", "pyproject.toml", ".git"))]
}

// Surroundings returns the folder whose DAGs would share an Airflow with an absolute
// path: the dags folder that holds it. With none, a folder stands alone, and a
// file goes with its checkout, whose DAGs may import it.
func Surroundings(target, within string) string {
	folders := ancestors(target, within)
	checkout := nearestWith(folders, ".git")
	switch dags := nearestDAGsFolder(folders); {
	case dags >= 0 && (checkout < 0 || dags <= checkout):
		return folders[dags]
	case checkout >= 0 && folders[0] != target:
		return folders[checkout]
	}
	return folders[0]
}
