//go:build !linux

package cli

import "math"

func useHugePages(int) {}

func containerMemory() int { return math.MaxInt }
