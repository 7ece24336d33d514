package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is more than most repositories take to read.
const roomyHeap = 256 << 20

// collectLate suits a command that builds much and exits. Marking a megabyte costs ten times what a fresh one does,
// so garbage is collected only when the heap is roomy and has tripled. In a container, roomy is a quarter of its memory at most.
func collectLate() {
	floor := min(roomyHeap, containerMemory()/4)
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
