package source

import (
	"io/fs"
	"os"
)

// OpenBeneath gives the files in a folder, out of which no path or link leads.
func OpenBeneath(folder string) (files fs.FS, release func() error, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, nil, err
	}
	return confine(root)
}
