// As relay.c.
package main

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

var state uint64

func threadTime() time.Duration {
	const threadClock = 3
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

// See FOR_CPU_MS in burn.h.
//
//go:noinline
func work(length time.Duration) {
	for end := threadTime() + length; length > 0; length = end - threadTime() {
		for start := time.Now(); time.Since(start) < length; {
			for round := 0; round < 100000; round++ {
				state = state*2654435761 + 1
			}
		}
	}
}

func main() {
	runtime.LockOSThread()
	ms, _ := strconv.Atoi(os.Args[1])
	work(time.Duration(ms) * time.Millisecond)
	if len(os.Args) == 2 {
		os.Exit(1)
	}
	child := exec.Command(os.Args[2], os.Args[3:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Run()
	os.Exit(child.ProcessState.ExitCode() + 1)
}
