#include "os/perf_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The kernel keeps the number of the descriptor through which O_ASYNC was set.
static bool route(int event, pid_t tid, int signal, int label) {
    if (fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) != 0 ||
        fcntl(event, F_SETSIG, signal) != 0 || dup3(event, label, O_CLOEXEC) < 0)
        return false;
    bool is_routed = fcntl(label, F_SETFL, O_ASYNC) == 0;
    close(label);
    return is_routed;
}

int perf_signal_open(struct perf_event_attr *attributes, pid_t tid, int signal, int label) {
    attributes->disabled = attributes->exclude_kernel = attributes->exclude_hv = true;
    attributes->remove_on_exec = true;
    int event = perf_open(attributes, tid, -1, -1, 0);
    if (event == label) {
        event = fcntl(label, F_DUPFD_CLOEXEC, 0);
        close(label);
    }
    if (event < 0 || route(event, tid, signal, label)) return event;
    int number = errno;
    close(event);
    errno = number;
    return -1;
}
