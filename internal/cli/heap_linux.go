package cli

import (
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// useHugePages has the heap's next bytes come in pages of 2 MiB, where the kernel waits to be asked. Faults on
// small pages were a fifth of the time of a check. No page is touched here, and the next collection frees them for use.
func useHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // only advice
}

// containerMemory returns the limit of the control group, of either version, in bytes.
func containerMemory() int {
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file) // what is missing sets no limit, and neither does "max"
		if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return limit
		}
	}
	return math.MaxInt
}
