package repo

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"dagwright/internal/python/syntax"
)

// MaxFileSize is the size of the largest file that is read, in bytes.
const MaxFileSize = 16 << 20

// The reasons for which a file that exists is not read.
var (
	ErrOutside  = errors.New("it is outside the repository")
	ErrTooLarge = fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
)

// Files reads what lies beneath a root. It keeps listings and syntax trees, and is
// safe for concurrent use unless it is traced. Its methods take a name, or the
// absolute path by which Python code knows the file.
type Files struct {
	// Mounts are the places at which folders are taken to be deployed. The first that fits a path is used.
	Mounts []Mount

	*store
	tracer *tracer
}

// A store is what all views of some files share.
type store struct {
	fsys    fs.FS // may be nil
	unsaved map[string][]byte
	root    string
	prefix  string // root, ending in a slash

	listings cache[string, []fs.DirEntry]
	trees    cache[string, *syntax.Module]
	patterns cache[string, Patterns]
	memos    cache[any, any]
	onPath   cache[moduleKey, bool]
	searches cache[moduleKey, moduleSearch]
	buffers  sync.Pool
	digests  *digests // nil unless it is traced
}

// NewFiles shows fsys, which may be nil, at the absolute slash path root. Links are followed as fsys follows them.
func NewFiles(fsys fs.FS, root string) *Files {
	root = path.Clean(root)
	return &Files{store: &store{fsys: fsys, root: root, prefix: strings.TrimSuffix(root, "/") + "/"}}
}

// Root returns the absolute slash path outside which nothing is read.
func (f *Files) Root() string { return f.root }

// Abs returns the path by which Python code knows a name.
func (f *Files) Abs(name string) string { return path.Join(f.root, name) }

// Rel returns the name of a file, and whether it is beneath the root.
func (f *Files) Rel(file string) (name string, inside bool) {
	if file = path.Clean(file); file == f.root {
		return ".", true
	}
	name = strings.TrimPrefix(file, f.prefix)
	return name, name[0] != '/' && name != ".." && !strings.HasPrefix(name, "../")
}

// List returns the entries of a folder, sorted by name. They must not be changed.
func (f *Files) List(folder string) ([]fs.DirEntry, error) {
	name, inside := f.Rel(folder)
	if !inside {
		return nil, ErrOutside
	}
	f.note(listing, name, "")
	return f.list(name)
}

func (f *Files) list(folder string) ([]fs.DirEntry, error) {
	return f.listings.get(nil, folder, func() (entries []fs.DirEntry, err error) {
		// Opening a named pipe would block.
		if mode, err := f.Type(folder); err != nil || !mode.IsDir() {
			return nil, errors.Join(err, fs.ErrNotExist)
		}
		if f.fsys != nil {
			entries, err = fs.ReadDir(f.fsys, folder)
		}
		for name := range f.unsaved {
			if below, ok := strings.CutPrefix(name, folder+"/"); ok || folder == "." {
				base, _, isDir := strings.Cut(below, "/")
				if i, found := search(entries, base); !found {
					entries = slices.Insert(entries, i, fs.FileInfoToDirEntry(unsavedInfo{base, len(f.unsaved[name]), isDir}))
				}
				err = nil
			}
		}
		return entries, err
	})
}

func search(entries []fs.DirEntry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
}

// entry looks for a file in its folder's listing, which answers many look-ups with one system call.
func (f *Files) entry(folder, base string) (fs.DirEntry, error) {
	f.note(lookUp, folder, base)
	entries, err := f.list(folder)
	if i, found := search(entries, base); found {
		return entries[i], nil
	}
	return nil, cmp.Or(err, fs.ErrNotExist)
}

func split(name string) (folder, base string) {
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		return name[:slash], name[slash+1:]
	}
	return ".", name
}

// Type returns the type bits of a file, following links.
func (f *Files) Type(file string) (fs.FileMode, error) {
	name, inside := f.Rel(file)
	if !inside {
		return 0, ErrOutside
	} else if name == "." {
		return fs.ModeDir, nil
	}
	return f.typeIn(split(name))
}

func (f *Files) typeIn(folder, base string) (fs.FileMode, error) {
	entry, err := f.entry(folder, base)
	if err != nil {
		return 0, err
	} else if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type(), nil
	}
	info, err := fs.Stat(f.fsys, path.Join(folder, base))
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

// IsDir reports whether there is a folder of this name.
func (f *Files) IsDir(name string) bool {
	mode, err := f.Type(name)
	return err == nil && mode.IsDir()
}

// IsFile reports whether there is a regular file of this name.
func (f *Files) IsFile(name string) bool {
	mode, err := f.Type(name)
	return err == nil && mode.IsRegular()
}

// IsLink reports whether a file is a symbolic link.
func (f *Files) IsLink(file string) bool {
	name, inside := f.Rel(file)
	if !inside {
		return false
	}
	entry, err := f.entry(split(name))
	return err == nil && entry.Type()&fs.ModeSymlink != 0
}

// Stat describes a file, following links.
func (f *Files) Stat(file string) (fs.FileInfo, error) {
	mode, err := f.Type(file)
	if err != nil {
		return nil, err
	}
	name, _ := f.Rel(file)
	if text, ok := f.unsaved[name]; ok || f.fsys == nil {
		return unsavedInfo{path.Base(name), len(text), mode.IsDir()}, nil
	}
	return fs.Stat(f.fsys, name)
}

// Read returns the contents of a regular file of at most MaxFileSize bytes.
func (f *Files) Read(name string) ([]byte, error) { return f.read(name, nil) }

// Borrow is Read into a buffer that is used again once it has been given back.
func (f *Files) Borrow(name string) (data []byte, giveBack func(), err error) {
	buffer, ok := f.buffers.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	if data, err = f.read(name, *buffer); err == nil {
		*buffer = data
	}
	return data, func() { f.buffers.Put(buffer) }, err
}

func (f *Files) read(file string, buffer []byte) (data []byte, err error) {
	name, inside := f.Rel(file)
	if !inside {
		return nil, ErrOutside
	}
	f.note(contents, name, "")
	defer func() { f.digests.note(name, data, err) }()
	content, size, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if size > MaxFileSize {
		return nil, ErrTooLarge
	}
	data = slices.Grow(buffer[:0], int(size))[:size]
	_, err = io.ReadFull(content, data)
	return data, err
}

func (f *Files) open(file string) (content io.ReadCloser, size int64, err error) {
	if mode, err := f.Type(file); err != nil {
		return nil, 0, err
	} else if !mode.IsRegular() {
		return nil, 0, errors.New("it is not a regular file")
	}
	name, _ := f.Rel(file)
	if text, ok := f.unsaved[name]; ok {
		return io.NopCloser(bytes.NewReader(text)), int64(len(text)), nil
	}
	opened, err := f.fsys.Open(name)
	if err != nil {
		return nil, 0, err
	}
	info, err := opened.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, opened.Close())
	}
	return opened, info.Size(), nil
}

// Digest describes the contents of a file of any size in one line. It is not traced.
func (f *Files) Digest(name string) (string, error) {
	content, size, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return fmt.Sprintf("%d bytes, SHA-256 %.8x", size, sum.Sum(nil)), err
}

// Parse returns the tree of a Python file, whose File.Path is its absolute
// path, and keeps it. The error is a *syntax.Error or one of Read's.
func (f *Files) Parse(file string) (*syntax.Module, error) {
	name, inside := f.Rel(file)
	if !inside {
		return nil, ErrOutside
	}
	f.note(contents, name, "")
	return f.trees.get(nil, name, func() (*syntax.Module, error) {
		data, giveBack, err := f.Borrow(name)
		defer giveBack()
		if err != nil {
			return nil, err
		}
		return syntax.ParseBytes(f.Abs(name), data)
	})
}

// ParseRead is Parse for a file that has just been read.
func (f *Files) ParseRead(name string, data []byte) (*syntax.Module, error) {
	return f.trees.get(nil, name, func() (*syntax.Module, error) { return syntax.ParseBytes(f.Abs(name), data) })
}

// unsavedInfo describes unsaved text, or a folder on the way to it.
type unsavedInfo struct {
	name  string
	size  int
	isDir bool
}

func (i unsavedInfo) Name() string       { return i.name }
func (i unsavedInfo) Size() int64        { return int64(i.size) }
func (i unsavedInfo) IsDir() bool        { return i.isDir }
func (i unsavedInfo) ModTime() time.Time { return time.Time{} }
func (i unsavedInfo) Sys() any           { return nil }
func (i unsavedInfo) Mode() fs.FileMode {
	if i.isDir {
		return fs.ModeDir | 0o755
	}
	return 0o644
}
