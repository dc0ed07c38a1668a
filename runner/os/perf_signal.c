#include "os/perf_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The kernel keeps the number of the descriptor through which O_ASYNC was set. Whatever has that number is
// put aside meanwhile.
static bool set_async_as(int event, int label) {
    if (event == label) return fcntl(label, F_SETFL, O_ASYNC) == 0;
    int aside = fcntl(label, F_DUPFD_CLOEXEC, 0);
    if (aside < 0 && errno != EBADF) return false;
    bool is_set = dup3(event, label, O_CLOEXEC) == label && fcntl(label, F_SETFL, O_ASYNC) == 0;
    int number = errno;
    if (aside >= 0) dup3(aside, label, O_CLOEXEC);
    close(aside >= 0 ? aside : label);
    errno = number;
    return is_set;
}

static bool route(int event, pid_t tid, int signal, int label) {
    return fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
           fcntl(event, F_SETSIG, signal) == 0 && set_async_as(event, label);
}

int perf_signal_open(struct perf_event_attr *attributes, pid_t tid, int signal, int label) {
    attributes->disabled = attributes->exclude_kernel = attributes->exclude_hv = true;
    attributes->remove_on_exec = true;
    int event = perf_open(attributes, tid, -1, -1, 0);
    if (event < 0 || route(event, tid, signal, label)) return event;
    int number = errno;
    close(event);
    errno = number;
    return -1;
}
