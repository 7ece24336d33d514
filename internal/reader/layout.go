package reader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagwright/internal/python/eval"
	"dagwright/internal/source"
)

// A layout is where the files are. Its names are slash paths inside files.
type layout struct {
	files fs.FS
	root  string // the absolute folder that files stands for
	base  string // the folder that was given, or the given file's folder
	only  string // the given file, if it was one
	extra []string
	close func() error
	// python is the same files as the evaluated code sees them.
	python *eval.Files
}

func openLayout(given string, opts Options) (*layout, error) {
	abs, err := realPath(given, opts.FS == nil)
	if err != nil {
		return nil, err
	}
	l := &layout{files: opts.FS, close: func() error { return nil }}
	if opts.Root != "" {
		l.root, err = realPath(opts.Root, opts.FS == nil)
	} else {
		l.root, err = inferRoot(abs, opts)
	}
	if err != nil {
		return nil, err
	}
	name, inside := relative(l.root, abs)
	if !inside {
		return nil, fmt.Errorf("%s is outside %s, the folder that may be read", given, l.root)
	}
	for _, dir := range opts.PythonPath {
		abs, err := realPath(dir, opts.FS == nil)
		if err != nil {
			return nil, fmt.Errorf("import root: %w", err)
		}
		extra, inside := relative(l.root, abs)
		if !inside {
			return nil, fmt.Errorf("the import root %s is outside %s, the folder that may be read", dir, l.root)
		}
		l.extra = append(l.extra, extra)
	}
	if l.files == nil {
		if l.files, l.close, err = source.OpenBeneath(l.root); err != nil {
			return nil, err
		}
	}
	info, err := fs.Stat(l.files, name)
	if err == nil && !info.IsDir() && path.Ext(name) != ".py" {
		err = fmt.Errorf("%s is not a Python file; give a .py file or a folder of DAGs", given)
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	l.python = eval.NewFiles(l.files, path.Join("/", filepath.ToSlash(l.root)))
	if l.base = name; !info.IsDir() {
		l.base, l.only = path.Dir(name), name
	}
	return l, nil
}

func realPath(name string, onDisk bool) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil || !onDisk {
		return abs, err
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return resolved, err
}

// relative returns target as a slash path inside root, if it is there.
func relative(root, target string) (string, bool) {
	rel, err := filepath.Rel(root, target)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// inferRoot finds the repository around a path: the nearest checkout, else the
// nearest folder that looks like a project's, widened to hold the import roots.
func inferRoot(abs string, opts Options) (string, error) {
	folder := abs
	if info, err := os.Stat(abs); err == nil && !info.IsDir() {
		folder = filepath.Dir(abs)
	}
	within := ""
	if opts.Within != "" {
		var err error
		if within, err = realPath(opts.Within, true); err != nil {
			return "", err
		}
		if _, inside := relative(within, folder); !inside {
			return within, nil
		}
	}
	home, _ := os.UserHomeDir()
	ancestors := []string{folder}
	for dir := folder; dir != within; {
		dir = filepath.Dir(dir)
		if dir == filepath.Dir(dir) || dir == home {
			break
		}
		ancestors = append(ancestors, dir)
	}
	root := projectFolder(ancestors)
	for _, dir := range opts.PythonPath {
		extra, err := realPath(dir, true)
		for err == nil && root != within && root != filepath.Dir(root) {
			if _, inside := relative(root, extra); inside {
				break
			}
			root = filepath.Dir(root)
		}
	}
	return root, nil
}

func projectFolder(ancestors []string) string {
	holding := func(names ...string) int {
		return slices.IndexFunc(ancestors, func(dir string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				_, err := os.Lstat(filepath.Join(dir, name))
				return err == nil
			})
		})
	}
	if i := holding(".git"); i >= 0 {
		return ancestors[i]
	}
	i := max(0, holding(".dagwright.yaml", "pyproject.toml", "setup.py", "requirements.txt", "airflow.cfg", "Dockerfile"))
	if dags := slices.IndexFunc(ancestors, func(dir string) bool { return filepath.Base(dir) == "dags" }); dags >= 0 {
		i = max(i, min(dags+1, len(ancestors)-1))
	}
	return ancestors[i]
}

// display returns a name as results give it: relative to the base.
func (l *layout) display(name string) string {
	if l.base == "." {
		return name
	}
	if rest, ok := strings.CutPrefix(name, l.base+"/"); ok {
		return rest
	}
	rel, err := filepath.Rel(filepath.FromSlash(l.base), filepath.FromSlash(name))
	if err != nil {
		return name
	}
	return filepath.ToSlash(rel)
}

func (l *layout) isDir(name string) bool {
	mode, err := l.python.Type(l.pythonPath(name))
	return err == nil && mode.IsDir()
}

// pythonPath returns a name as the evaluated code sees it, and name does the reverse.
func (l *layout) pythonPath(name string) string { return path.Join(l.python.Root(), name) }

func (l *layout) name(pythonPath string) string {
	return path.Clean(strings.TrimLeft(strings.TrimPrefix(pythonPath, l.python.Root()), "/"))
}
