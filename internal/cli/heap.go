package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is more than a command needs for most repositories.
func roomyHeap(command string) int {
	if command == "check" || command == "graph" { // which keep little of each file, so that collections cost little
		return 128 << 20
	}
	return 256 << 20
}

// collectLate suits a command that builds much and exits. Marking a megabyte costs more than taking a fresh one,
// so garbage is collected only when the heap is roomy and has tripled. In a container, roomy is a quarter of its memory at most.
func collectLate(roomy int) {
	floor := min(roomy, containerMemory()/4)
	debug.SetGCPercent(-1)
	useHugePages(floor)
	keepHeapAbove(floor)
}

// keepHeapAbove sets the goal of the next collection, and again after each.
func keepHeapAbove(floor int) {
	const smallestHeap = 4 << 20 // the runtime reckons with no less
	runtime.AddCleanup(new([64]byte), keepHeapAbove, floor)
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int(sample[0].Value.Uint64()), smallestHeap)
	debug.SetGCPercent(max(200, 100*(floor-live)/live))
}
