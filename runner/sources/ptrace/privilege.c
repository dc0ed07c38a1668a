#include "sources/ptrace/privilege.h"

#include "base/memory.h"
#include "os/proc.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

bool privilege_was_lost(pid_t tid) {
    char *path = memory_format("/proc/%d/exe", tid);
    struct stat file = {0};
    stat(path, &file);
    bool has_any = file.st_mode & (S_ISUID | S_ISGID) || getxattr(path, "security.capability", NULL, 0) > 0;
    free(path);
    return has_any;
}

// The name that it was started by may be a script's, or that of a descriptor which is closed by now.
static bool leads_to_executable(const struct survey *survey, uint64_t name_address) {
    char name[WIRE_MAX_PATH] = "";
    for (size_t length = 0; length < sizeof name - 1 &&
                            survey_read(survey, name_address + length, name + length, 1) && name[length];)
        length++;
    char *path = memory_format("/proc/%d/%s/%s", survey->tid, *name == '/' ? "root" : "cwd", name);
    char *executable = memory_format("/proc/%d/exe", survey->tid);
    struct stat named, running;
    bool is_same = stat(path, &named) == 0 && stat(executable, &running) == 0 &&
                   named.st_dev == running.st_dev && named.st_ino == running.st_ino;
    free(path);
    free(executable);
    return is_same;
}

// The new stack begins with the number of arguments, the arguments, and the environment.
void privilege_repeat_exec(struct hold *hold, const struct survey *survey) {
    static const char by_link[] = "/proc/self/exe";
    uint64_t top = registers_stack_pointer(&hold->own), count = 0, name = survey_auxiliary(survey, AT_EXECFN);
    if (!leads_to_executable(survey, name))
        survey_write(survey, name = top - sizeof by_link, by_link, sizeof by_link);
    if (survey_read(survey, top, &count, sizeof count) &&
        hold_secure(hold, survey, survey_find_padding(survey, REGISTERS_LIFELINE_BYTES)))
        hold_prepare_call(
            hold, SYS_execve,
            (long[6]){(long)name, (long)(top + sizeof top), (long)(top + (count + 2) * sizeof top)});
}
