#include "os/usage/reaped_io.h"

#include <unistd.h>

enum { MAX_ATTEMPTS = 100 };

// Returns the bytes that the reading itself adds to the caller's count.
static ssize_t add_io(struct counters *sum, pid_t tid, int sign) {
    char text[512];
    ssize_t size = proc_read(getpid(), tid, "io", text, sizeof text);
    struct counters part = {0};
    counters_parse_io(&part, text);
    counters_add(sum, &part, sign);
    return size;
}

static struct counters read_other_threads(void) {
    struct counters sum = {0};
    pid_list threads = {0};
    proc_list(getpid(), &threads);
    VECTOR_EACH (tid, &threads)
        if (*tid != gettid()) add_io(&sum, *tid, 1);
    VECTOR_FREE(&threads);
    return sum;
}

static bool are_equal(const struct counters *left, const struct counters *right) {
    for (size_t index = 0; index < COUNTER_COUNT; index++)
        if (left->of[index].value != right->of[index].value) return false;
    return true;
}

struct counters reaped_io_read(void) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        struct counters others = read_other_threads(), rest = {0};
        ssize_t size = add_io(&rest, gettid(), -1);
        add_io(&rest, 0, 1);
        struct counters others_after = read_other_threads();
        if (size <= 0) break;
        if (!are_equal(&others, &others_after)) continue;
        for (size_t index = 0; index < COUNTER_COUNT; index++) rest.of[index].value -= others.of[index].value;
        rest.of[FIGURE_READ].value -= (double)size;
        return rest;
    }
    return (struct counters){0};
}
