package cli

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages has the heap's next bytes come in pages of 2 MiB, where the kernel waits to be
// asked. Faults on small pages were a fifth of the time of a check. No page is touched here.
func useHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
