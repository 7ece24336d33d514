package source

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"time"
)

// LedgerName is the file in which an Output remembers what it wrote, so that a
// later run can tell its own files from the user's.
const LedgerName = ".dagwright-written.json"

const (
	lockName = ".dagwright-written.lock"
	// A lock older than this was left by a process that died.
	staleLock = time.Minute
	// maxMergeBytes bounds the files that Read hands out for merging.
	maxMergeBytes = 32 << 20
)

// LeftAlone is a file, or a named part of one, that was not replaced.
type LeftAlone struct {
	Path   string `json:"path"`
	Part   string `json:"part,omitempty"`
	Reason string `json:"reason"`
}

type ledger struct {
	Version int `json:"version"`
	// Digests is keyed by file name, or by "name#part".
	Digests map[string]string `json:"sha256"`
}

// Output is a folder that generated files go into. Writes are atomic, cannot
// leave the folder, and replace only what an Output wrote and nobody has edited
// since. Names are relative to the folder, with forward slashes. Different files may be written at once.
type Output struct {
	root      *os.Root
	overwrite bool
	wrote     atomic.Bool
	mutex     sync.Mutex // for ledger and LeftAlone
	ledger    ledger

	// LeftAlone lists what Put and Claim declined to replace.
	LeftAlone []LeftAlone
}

// WriteOutput creates dir if need be and calls write with it. Calls for one
// folder take turns, also across processes. With overwrite, the user's files
// are replaced too.
func WriteOutput(ctx context.Context, dir string, overwrite bool, write func(*Output) error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot use %s as the output folder: %w", dir, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("cannot use %s as the output folder: %w", dir, err)
	}
	defer func() { _ = root.Close() }()

	o := &Output{root: root, overwrite: overwrite, ledger: ledger{Version: 1}, LeftAlone: []LeftAlone{}}
	if err := o.lock(ctx); err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, err)
	}
	defer func() { _ = root.Remove(lockName) }()

	// A damaged ledger only makes every file count as the user's.
	if data, err := root.ReadFile(LedgerName); err == nil {
		_ = json.Unmarshal(data, &o.ledger)
	}
	if o.ledger.Digests == nil {
		o.ledger.Digests = map[string]string{}
	}
	err = write(o)
	if !o.wrote.Load() {
		return err
	}
	data, jsonErr := json.MarshalIndent(o.ledger, "", "  ")
	return errors.Join(err, jsonErr, o.Replace(LedgerName, append(data, '\n')))
}

func (o *Output) lock(ctx context.Context) error {
	for {
		f, err := o.root.OpenFile(lockName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return f.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err := o.root.Lstat(lockName); err == nil && time.Since(info.ModTime()).Abs() > staleLock {
			if err := o.root.Remove(lockName); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("another run holds %s: %w", lockName, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Exists reports whether anything has this name.
func (o *Output) Exists(name string) bool {
	_, err := o.root.Lstat(name)
	return err == nil
}

// Read returns a file's bytes, or nil if there is no such file. Links are
// refused, because writing one back would cut it from its target.
func (o *Output) Read(name string) ([]byte, error) {
	info, err := o.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link or a folder, not a plain file", name)
	case info.Size() > maxMergeBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxMergeBytes>>20)
	}
	return o.root.ReadFile(name)
}

// Put writes a whole file unless it is the user's, and reports whether the
// file now holds data.
func (o *Output) Put(name string, data []byte) (bool, error) {
	current, err := o.Read(name)
	if err != nil {
		o.locked(func() { o.LeftAlone = append(o.LeftAlone, LeftAlone{Path: name, Reason: err.Error()}) })
		return false, nil //nolint:nilerr // what cannot be read is the user's, and the other files can still be written
	}
	previous := o.recorded(name)
	if !o.Claim(name, "", current, data) {
		return false, nil
	}
	if current != nil && digest(current) == digest(data) {
		return true, nil
	}
	if err := o.Replace(name, data); err != nil {
		o.locked(func() { o.ledger.Digests[name] = previous })
		return false, err
	}
	return true, nil
}

// Unedited reports whether current is what Put last wrote under this name.
func (o *Output) Unedited(name string, current []byte) bool {
	return o.recorded(name) == digest(current)
}

func (o *Output) recorded(name string) (sum string) {
	o.locked(func() { sum = o.ledger.Digests[name] })
	return sum
}

func (o *Output) locked(f func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	f()
}

// Claim reports whether a named part of a file, now current (nil if absent),
// may become next, and records the answer. The caller merges the parts that it
// may change and calls Replace.
func (o *Output) Claim(name, part string, current, next []byte) bool {
	key := name
	if part != "" {
		key += "#" + part
	}
	now, wanted := digest(current), digest(next)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	written, known := o.ledger.Digests[key]
	if current == nil || o.overwrite || now == written || now == wanted {
		o.ledger.Digests[key] = wanted
		return true
	}
	reason := "dagwright did not write it; set overwrite to replace it"
	if known {
		reason = "it was edited after dagwright wrote it; set overwrite to replace it"
	}
	o.LeftAlone = append(o.LeftAlone, LeftAlone{Path: name, Part: part, Reason: reason})
	return false
}

// Replace writes a file atomically, whoever owns it, and keeps its permissions.
func (o *Output) Replace(name string, data []byte) error {
	if err := o.replace(name, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	o.wrote.Store(true)
	return nil
}

func (o *Output) replace(name string, data []byte) (err error) {
	if folder := path.Dir(name); folder != "." {
		if err := o.root.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	temp := path.Join(path.Dir(name), ".dagwright-"+rand.Text()+".tmp")
	f, err := o.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = o.root.Remove(temp)
		}
	}()
	_, err = f.Write(data)
	// Only a file that replaces another waits for the disk: a crash cannot lose what was not there.
	if info, statErr := o.root.Lstat(name); statErr == nil && info.Mode().IsRegular() {
		err = errors.Join(err, f.Chmod(info.Mode().Perm()), f.Sync())
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return o.root.Rename(temp, name)
}

// digest ignores line endings, which git changes on checkout.
func digest(data []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	return hex.EncodeToString(sum[:])
}
