package source

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// beneath lets the kernel keep a path inside the root, in one call. os.Root makes a call for
// each part of a path and for each entry of a listing, which was a quarter of the time of a check.
type beneath struct {
	fs.StatFS // os.Root's, which also answers where openat2 is missing or refuses
	folder    *os.File
}

func confine(root *os.Root) (fs.FS, func() error, error) {
	folder, err := root.Open(".")
	if err != nil {
		return nil, nil, errors.Join(err, root.Close())
	}
	return beneath{root.FS().(fs.StatFS), folder}, func() error { return errors.Join(folder.Close(), root.Close()) }, nil
}

func (b beneath) Open(name string) (fs.File, error) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_MAGICLINKS}
	if fd, err := unix.Openat2(int(b.folder.Fd()), name, &how); err == nil {
		return os.NewFile(uintptr(fd), b.folder.Name()+"/"+name), nil
	}
	return b.StatFS.Open(name)
}
