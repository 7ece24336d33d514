// Package stash keeps values on the disk between runs of one build of the program.
//
// Whatever it holds can be worked out again, so it reports no errors: a value that cannot be written is
// lost, and one that cannot be read, or is damaged, is not there. A value is replaced whole, so runs may
// overlap or be killed. The folder stays under [Limit], and loses first what was written longest ago.
package stash

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
)

// Limit is the most that a folder holds, in bytes.
const Limit = 128 << 20

// A Slot is the place of one value. A nil one holds nothing.
type Slot struct{ path string }

// thisBuild is "" if it cannot be told. It is asked once, as a server may outlive the file that it was started from.
var thisBuild = sync.OnceValue(func() string {
	program, _ := os.Executable() // Stat then fails
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	// Packagers may give every build the same time, and a build from edited source has the same version.
	build, _ := debug.ReadBuildInfo()
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), build)
})

// Open returns the slot of a key in a folder that only this package uses. The key itself is not stored.
func Open(folder, key string) *Slot {
	if thisBuild() == "" {
		return nil
	}
	name := sha256.Sum256([]byte(thisBuild() + key))
	return &Slot{filepath.Join(folder, fmt.Sprintf("%x", name[:16]))}
}

// Load reports whether it has filled in a value. If not, that may have been changed in part.
func (s *Slot) Load(value any) bool {
	if s == nil {
		return false
	}
	data, err := os.ReadFile(s.path)
	end := len(data) - crc32.Size
	isSound := err == nil && end > 0 && crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:])
	return isSound && gob.NewDecoder(bytes.NewReader(data[:end])).Decode(value) == nil
}

// Save stores the exported fields of a value, for its owner alone.
func (s *Slot) Save(value any) {
	var encoded bytes.Buffer
	if s == nil || gob.NewEncoder(&encoded).Encode(value) != nil || encoded.Len() > Limit/2 {
		return
	}
	folder := filepath.Dir(s.path)
	_ = os.MkdirAll(folder, 0o700) // if not, there is no file either
	file, err := os.CreateTemp(folder, "new-")
	if err != nil {
		return
	}
	_, err = file.Write(binary.BigEndian.AppendUint32(encoded.Bytes(), crc32.ChecksumIEEE(encoded.Bytes())))
	if file.Close() != nil || err != nil || os.Rename(file.Name(), s.path) != nil {
		_ = os.Remove(file.Name()) // or trim will
	}
	trim(folder, Limit)
}

func trim(folder string, room int64) {
	entries, _ := os.ReadDir(folder) // what is not listed stays
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	// Small files count for more, so that they do not become so many that listing them slows each run.
	const smallest = Limit / 256
	for _, info := range files {
		if room -= max(info.Size(), smallest); room < 0 {
			_ = os.Remove(filepath.Join(folder, info.Name())) // another run may have done so
		}
	}
}
