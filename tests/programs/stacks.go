// Works where Go's frame pointers mislead: in assembly that uses rbp for data, in a leaf function without a
// frame, and in the vDSO on another stack.
package main

import (
	"crypto/sha256"
	"syscall"
	"time"
)

var data = make([]byte, 1<<20)
var sink uint64

//go:noinline
func hash() { sha256.Sum256(data) }

//go:noinline
func leaf(state uint64) uint64 {
	for round := 0; round < 1000000; round++ {
		state = state*2654435761 + 1
	}
	return state
}

//go:noinline
func count() { sink = leaf(sink) }

//go:noinline
func clock() {
	for round := 0; round < 20000; round++ {
		time.Now()
	}
}

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

//go:noinline
func spend(work func()) {
	for end := cpuNanoseconds() + 150e6; cpuNanoseconds() < end; {
		for round := 0; round < 10; round++ {
			work()
		}
	}
}

func main() {
	spend(hash)
	spend(count)
	spend(clock)
}
