package stash

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestWritersThatOverlapLeaveOneWholeValue(t *testing.T) {
	slot := Open(filepath.Join(t.TempDir(), "new"), "key")
	var runs sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		runs.Go(func() {
			for range 20 {
				slot.Save(strings.Repeat(letter, 100_000))
				var got string
				if slot.Load(&got) && got != strings.Repeat(got[:1], 100_000) {
					t.Error("a value is mixed")
				}
			}
		})
	}
	runs.Wait()
	if got := ""; !slot.Load(&got) || Open(filepath.Dir(slot.path), "other").Load(&got) {
		t.Error("a value is not under its own key alone")
	}
}

func TestTheOldestGoFirst(t *testing.T) {
	folder := t.TempDir()
	for i := range 4 {
		file := filepath.Join(folder, fmt.Sprint(i))
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		} else if err := os.Truncate(file, Limit/3); err != nil {
			t.Fatal(err)
		} else if err := os.Chtimes(file, time.Time{}, time.Now().Add(-time.Duration(i+1)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	slot := Open(folder, "key")
	slot.Save("value")
	left, _ := filepath.Glob(filepath.Join(folder, "?"))
	if got := ""; !slot.Load(&got) || !slices.Equal(left, []string{filepath.Join(folder, "0"), filepath.Join(folder, "1")}) {
		t.Errorf("left: %v", left)
	}
}
