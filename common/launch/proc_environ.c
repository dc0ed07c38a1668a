#include "common/launch/proc_environ.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>

// The fields of /proc/PID/stat, numbered as in proc(5).
enum {
    STAT_NAME = 2,
    STAT_START_CODE = 26,
    STAT_END_CODE,
    STAT_START_STACK,
    STAT_START_DATA = 45,
    STAT_END_DATA,
    STAT_START_BRK,
    STAT_ARG_START,
    STAT_ARG_END,
    STAT_ENV_START,
    STAT_ENV_END,
};

enum { MAX_TEXT = 2048 };

// The text is empty where the file cannot be read.
static void read_text(const char *path, char text[MAX_TEXT]) {
    long descriptor = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long size = descriptor < 0 ? 0 : SYS(read, descriptor, text, MAX_TEXT - 1);
    if (descriptor >= 0) SYS(close, descriptor);
    text[size > 0 ? size : 0] = '\0';
}

// Fields that are missing stay zero.
static struct prctl_mm_map read_memory_layout(void) {
    char stat[MAX_TEXT] = {0};
    read_text("/proc/self/stat", stat);
    const char *name_end = ""; // The name may hold any character.
    for (const char *letter = stat; *letter; letter++)
        if (*letter == ')') name_end = letter + 1;

    uint64_t fields[STAT_ENV_END + 1] = {0};
    size_t field = STAT_NAME;
    for (const char *letter = name_end; *letter && field < COUNT_OF(fields); letter++) {
        if (*letter == ' ')
            field++;
        else if (*letter >= '0' && *letter <= '9')
            fields[field] = fields[field] * 10 + (uint64_t)(*letter - '0');
    }
    return (struct prctl_mm_map){.start_code = fields[STAT_START_CODE],
                                 .end_code = fields[STAT_END_CODE],
                                 .start_data = fields[STAT_START_DATA],
                                 .end_data = fields[STAT_END_DATA],
                                 .start_brk = fields[STAT_START_BRK],
                                 .brk = (uint64_t)SYS(brk, 0),
                                 .start_stack = fields[STAT_START_STACK],
                                 .arg_start = fields[STAT_ARG_START],
                                 .arg_end = fields[STAT_ARG_END],
                                 .env_start = fields[STAT_ENV_START],
                                 .env_end = fields[STAT_ENV_END],
                                 .exe_fd = UINT32_MAX};
}

void proc_environ_erase(char *const *strings, size_t count) {
    size_t size = 0;
    for (size_t index = 0; index < count; index++, size++)
        for (char *letter = strings[index]; *letter; letter++, size++) *letter = '\0';

    // PR_SET_MM_MAP needs no privilege, but sets every bound at once: no other thread may be moving the
    // break.
    if (!__libc_single_threaded || sys_is_refused(SYS_prctl)) return;
    struct prctl_mm_map layout = read_memory_layout();
    if (layout.env_end != (uintptr_t)strings[0] + size) return;
    layout.env_end -= size;
    SYS(prctl, PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout);
}
