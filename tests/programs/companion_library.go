// A Go library that computes, while its collector keeps preempting it, and recovers from a fault.
package main

import "C"

import "runtime"

//go:noinline
func computeInGo() uint64 {
	state := uint64(1)
	for step := uint64(0); step < 100000000; step++ {
		state = state*31 ^ step
	}
	return state
}

//export Work
func Work() (recovered C.int) {
	go func() {
		for count := 0; count < 20; count++ {
			runtime.GC()
		}
	}()
	computeInGo()
	defer func() {
		if recover() != nil {
			recovered = 1
		}
	}()
	var pointer *int
	*pointer = 1
	return 0
}

func main() {}
