//go:build !linux

package source

import (
	"io/fs"
	"os"
)

func confine(root *os.Root) (fs.FS, func() error, error) { return root.FS(), root.Close, nil }
