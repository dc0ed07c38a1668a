#include "query/runtime_locks.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_LOCATIONS = 12 };

static bool matches(const char *glob, const char *text) { return fnmatch(glob, text, 0) == 0; }

// Only for profiles of format 1, which lack the call `lock_wait` that now tells.
static bool is_java_lock(const struct profile *profile, const char *name) {
    if (!matches("ObjectMonitor::[eE]nter*", name) &&
        !matches("java.util.concurrent.locks.Reentrant*Lock.lock*", name))
        return false;
    PROFILE_EACH (function, profile, functions)
        if (!function->module_id && strcmp(function->name, "lock_wait") == 0) return false;
    return true;
}

static bool is_python_lock(const char *name) {
    return matches("*PyThread_acquire_lock*", name) || matches("*Py*Mutex_Lock*", name);
}

// Python's events, queues and joins are made of its lock too, in threading.py.
bool runtime_locks_is_wanted_at(const struct report *report, uint32_t stack_id) {
    bool is_in_python_lock = false;
    for (int left = MAX_LOCATIONS; stack_id && left--;
         stack_id = PROFILE_ROW(&report->profile, stacks, stack_id)->parent_id) {
        size_t count;
        const struct profile_frame *frames = report_frames(report, stack_id, &count);
        while (count--) {
            const char *name = PROFILE_ROW(&report->profile, functions, frames[count].function_id)->name;
            const char *file = basename(report_file_path(report, frames[count].file_id));
            if (is_java_lock(&report->profile, name)) return true;
            if (matches("*.py", file) || matches("<*>", file))
                return is_in_python_lock && strcmp(file, "threading.py") != 0;
            is_in_python_lock |= is_python_lock(name);
        }
    }
    return false;
}
