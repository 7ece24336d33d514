package cli

import (
	"math"
	"runtime"
	"runtime/debug"
)

// firstCollection is more than most repositories take to read, and less than a small container has.
const firstCollection = 96 << 20

// collectLate suits a command that builds much, keeps most of it and exits: nothing is
// collected until the heap is large, and from then on whenever it has tripled.
func collectLate() {
	useHugePages(firstCollection)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(math.MaxInt64)
	}, struct{}{})
}
