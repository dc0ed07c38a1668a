// Decides whether a program can take the preload. Where it cannot, the loader would print an error or refuse
// to start it, so any doubt means no.
//
// This folder is part of both the runner and the preload. It is async-signal-safe and leaves errno alone.
#ifndef TICKPROF_COMMON_LAUNCH_INSPECT_H
#define TICKPROF_COMMON_LAUNCH_INSPECT_H

#include "wire/pool.h"

#include <stdbool.h>

// A program as execveat names it.
struct inspect_target {
    int directory; // AT_FDCWD, or a descriptor: of the program itself where `path` is empty.
    const char *path;
    bool search; // Look for a name without a slash in `search_path`, as execvp does.
    const char *search_path;
    char *const *arguments, *const *environment;
};

// Sets `exists` to false where the exec is bound to fail.
enum wire_verdict inspect_program(const struct inspect_target *target, const struct wire_settings *settings,
                                  bool *exists);

bool inspect_identify(const char *path, struct wire_file_identity *identity);

// Differs between processes whose paths may lead to different files.
uint64_t inspect_root(void);

// Whether a limit on the address space leaves so much room that the pool will not be missed.
bool inspect_pool_fits(uint64_t limit, uint64_t pool_size);

// How much of a pool this process may map under its limit on the address space. Zero for none.
size_t inspect_pool_share(uint64_t pool_size);

#endif
