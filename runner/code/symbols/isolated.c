#include "code/symbols/isolated.h"

#include "base/clock.h"
#include "base/vector.h"
#include "os/files/child.h"
#include "os/files/file.h"
#include "os/files/stalls.h"
#include "os/process_status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { POLL_MS = 100, CHUNK_BYTES = 1 << 16 };

struct child {
    pid_t pid;
    int descriptor; // The pipe that it writes to.
    uint64_t cpu_ns, asleep_ns;
};

static __attribute__((noreturn)) void serve(const struct isolation *isolation, isolated_task *task,
                                            const void *argument, int descriptor, pid_t parent) {
    int kept[isolation->descriptor_count + 1];
    kept[isolation->descriptor_count] = descriptor;
    for (size_t index = 0; index < isolation->descriptor_count; index++)
        kept[index] = isolation->descriptors[index];
    child_detach(parent, kept, isolation->descriptor_count + 1);
    files_begin_child();
    FILE *out = fdopen(descriptor, "w");
    if (!out) _exit(EXIT_FAILURE);
    task(argument, out);
    files_end();
    _exit(fflush(out) == 0 && !ferror(out) ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Call after each poll that brought nothing. On a slow disk each answer costs a little CPU time.
static bool has_stalled(const struct isolation *isolation, struct child *child) {
    uint64_t cpu_ns = process_status_cpu_ns(child->pid);
    bool is_working = cpu_ns != child->cpu_ns || process_status_letter(child->pid) == 'R';
    child->cpu_ns = cpu_ns;
    child->asleep_ns = is_working ? 0 : child->asleep_ns + POLL_MS * NS_PER_MS;
    return isolation->stall_ns && child->asleep_ns >= isolation->stall_ns;
}

static bool read_to_end(const struct isolation *isolation, struct child *child,
                        struct isolated_output *output, struct error *error) {
    uint64_t deadline_ns = clock_now_ns() + isolation->limit_ns;
    for (size_t capacity = 0;;) {
        if (!isolation->should_go_on(isolation->context)) return error_set(error, "was interrupted");
        if (clock_now_ns() > deadline_ns)
            return error_set(error, "took over %.0f s", (double)isolation->limit_ns / NS_PER_SECOND);
        if (poll(&(struct pollfd){.fd = child->descriptor, .events = POLLIN}, 1, POLL_MS) <= 0) {
            output->has_stalled = has_stalled(isolation, child);
            if (output->has_stalled) return error_set(error, "met a file system that does not answer");
            continue;
        }
        if (capacity < output->size + CHUNK_BYTES)
            output->bytes = vector_grow(output->bytes, &capacity, output->size + CHUNK_BYTES, 1);
        ssize_t size = read(child->descriptor, output->bytes + output->size, CHUNK_BYTES);
        if (size < 0 && errno != EINTR) return error_set(error, "failed: %m");
        if (size > 0) output->size += (size_t)size;
        if (size != 0) continue;
        output->bytes[output->size] = '\0';
        return true;
    }
}

static bool supervise(const struct isolation *isolation, struct child child, struct isolated_output *output,
                      struct error *error) {
    if (read_to_end(isolation, &child, output, error))
        return child_reap(child.pid) || error_set(error, "crashed");
    kill(child.pid, SIGKILL);
    child_reap(child.pid);
    return false;
}

bool isolated_run(const struct isolation *isolation, isolated_task *task, const void *argument,
                  struct isolated_output *output, struct error *error) {
    *output = (struct isolated_output){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return error_set(error, "could not start: %m");
    stalls_share();
    pid_t parent = getpid(), child = fork();
    if (child == 0) serve(isolation, task, argument, ends[1], parent);
    if (child < 0) error_set(error, "could not start: %m");
    close(ends[1]);
    bool done =
        child > 0 && supervise(isolation, (struct child){.pid = child, .descriptor = ends[0]}, output, error);
    close(ends[0]);
    if (done) return true;
    free(output->bytes);
    *output = (struct isolated_output){.has_stalled = output->has_stalled};
    return false;
}
