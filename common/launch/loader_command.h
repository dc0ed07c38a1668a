// The arguments of glibc's loader where it is run as a command: ld.so [OPTION]... PROGRAM [ARGUMENT]...
#ifndef TICKPROF_COMMON_LAUNCH_LOADER_COMMAND_H
#define TICKPROF_COMMON_LAUNCH_LOADER_COMMAND_H

#include <stdbool.h>

struct loader_command {
    const char *program;      // NULL where it will run none.
    const char *library_path; // Or NULL.
    bool only_lists;
};

// `arguments` begins with the loader's own name, and may be NULL.
struct loader_command loader_command_parse(char *const *arguments);

#endif
