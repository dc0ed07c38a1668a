// The code of another process, and the way to its memory. Taking one does not touch the process.
#ifndef TICKPROF_SOURCES_PTRACE_SURVEY_H
#define TICKPROF_SOURCES_PTRACE_SURVEY_H

#include "os/proc.h"
#include "os/process_maps.h"
#include "sources/ptrace/sampler.h"

#include <sys/types.h>

struct survey {
    pid_t tid;               // A live thread, since /proc shows nothing under the id of one that has ended.
    int memory;              // After an exec it leads nowhere or, after a vfork, to the parent's.
    pid_t held;              // One that is in a ptrace stop; or zero.
    struct proc_stat status; // From before the rest.
    VECTOR(struct process_map) maps;
    char executable[WIRE_MAX_PATH];
    bool has_preload, is_claimed;
    uint64_t sampler; // The address of a placed one; or zero.
};

// False, with errno, where the process is gone or closed to us. Free it in any case.
bool survey_take(struct survey *survey, pid_t tid, const struct sampler *sampler);
void survey_free(struct survey *survey);

// Keeps other tickprofs from placing a sampler through another thread, until the survey is freed. False while
// one of them does so.
bool survey_claim(struct survey *survey);

// False where it was taken in the middle of an exec, or the process has exec'd or ended since.
bool survey_is_current(const struct survey *survey);

// All or nothing. Writing works on code too, as it does for a debugger.
bool survey_read(const struct survey *survey, uint64_t address, void *to, size_t size);
bool survey_write(const struct survey *survey, uint64_t address, const void *from, size_t size);

// A value of the auxiliary vector; or zero.
uint64_t survey_auxiliary(const struct survey *survey, uint64_t type);

// Executable bytes that nothing uses: between the end of a file's code and that of its page. Zero for none.
uint64_t survey_find_padding(const struct survey *survey, size_t size);

bool survey_is_for_this_cpu(const struct survey *survey);

#endif
