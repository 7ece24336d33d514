package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A Replacement is new content for one of the user's files.
type Replacement struct {
	Path     string // absolute
	Old, New []byte
}

// CommonFolder returns the nearest folder that holds all the files, of which there must be one.
func CommonFolder(files []Replacement) string {
	dir := filepath.Dir(files[0].Path)
	for _, file := range files {
		for dir != filepath.Dir(dir) {
			if name, err := filepath.Rel(dir, file.Path); err == nil && filepath.IsLocal(name) {
				break
			}
			dir = filepath.Dir(dir)
		}
	}
	return dir
}

// ReplaceAll edits files in place, all or none. It fails if one no longer holds its old content.
func ReplaceAll(ctx context.Context, files []Replacement) error {
	if len(files) == 0 {
		return nil
	}
	dir := CommonFolder(files)
	return WriteOutput(ctx, dir, true, func(o *Output) error {
		for _, file := range files {
			name, err := filepath.Rel(dir, file.Path)
			if err != nil {
				return err
			}
			name = filepath.ToSlash(name)
			if current, err := o.Read(name); err == nil && !bytes.Equal(current, file.Old) && !bytes.Equal(current, file.New) {
				return fmt.Errorf("%s changed while it was read, so nothing was written; run again", name)
			}
			if err := o.Replace(name, file.New); err != nil {
				return err
			}
		}
		return nil
	})
}

// CacheFolder returns dagwright's own in the user's cache, or "". XDG_CACHE_HOME is honoured on every system.
func CacheFolder() string {
	parent := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(parent) {
		parent, _ = os.UserCacheDir() // there may be none
	}
	if parent == "" {
		return ""
	}
	return filepath.Join(parent, "dagwright")
}

// BackUp copies the old contents of some files to a new private folder in the user's cache, at their paths from a common folder.
func BackUp(files []Replacement) (backup, common string, err error) {
	parent := filepath.Join(CacheFolder(), "backups")
	if CacheFolder() == "" || os.MkdirAll(parent, 0o700) != nil {
		parent = os.TempDir()
	}
	if backup, err = os.MkdirTemp(parent, time.Now().Format("2006-01-02-150405-")); err != nil {
		return "", "", err
	}
	common = CommonFolder(files)
	for _, file := range files {
		name, _ := filepath.Rel(common, file.Path) // it lies beneath
		copied := filepath.Join(backup, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, file.Old, 0o600)); err != nil {
			return "", "", err
		}
	}
	return backup, common, nil
}
