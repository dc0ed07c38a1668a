#include "store/file/log_index.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction inherited;
static size_t page_size;
static _Atomic bool has_faulted;

// Only a shared mapping can be duplicated, and of the runner's no other has a file that can shrink.
static bool is_of_index(void *page) {
    void *duplicate = mremap(page, 0, page_size, MREMAP_MAYMOVE);
    return duplicate != MAP_FAILED && munmap(duplicate, page_size) == 0;
}

static bool fill_with_zeros(void *page) {
    return mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
           page;
}

static void on_bus_error(int signal, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    void *page = (void *)((uintptr_t)info->si_addr & -page_size);
    if (info->si_code == BUS_ADRERR && is_of_index(page) && fill_with_zeros(page)) {
        has_faulted = true;
    } else {
        sigaction(signal, &inherited, NULL);
        if (info->si_code <= 0) raise(signal); // A fault comes again by itself.
    }
    errno = saved_errno;
}

void log_index_catch_faults(void) {
    page_size = (size_t)getpagesize();
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, &inherited);
    sigset_t bus_error;
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus_error, NULL);
}

bool log_index_has_faulted(void) { return has_faulted; }

void log_index_reset(void) { has_faulted = false; }
