#include "sources/system/portrait.h"

#include "base/memory.h"
#include "common/bare/kernel_name.h"
#include "os/proc.h"
#include "os/process_maps.h"
#include "sources/system/change.h"

#include <errno.h>
#include <string.h>

enum { IS_KERNEL_THREAD = 0x200000 }; // PF_KTHREAD

struct portrait *portrait_begin(const char *name, uint64_t exec_ns) {
    struct portrait portrait = {.name = memory_copy_string(name), .exec_ns = exec_ns};
    return memory_copy(&portrait, sizeof portrait);
}

struct portrait *portrait_of_unknown(void) {
    return portrait_begin("[unknown]", 0);
}

void portrait_free(struct portrait *portrait) {
    if (!portrait) return;
    VECTOR_EACH (code, &portrait->code) free((char *)code->path);
    VECTOR_FREE(&portrait->code);
    free(portrait->name);
    free(portrait->arguments);
    free(portrait);
}

// The kernel's name is that of the file that was run, cut short.
static void complete_name(struct portrait *portrait, const char *path) {
    if (strlen(portrait->name) != KERNEL_NAME_LENGTH ||
        strncmp(basename(path), portrait->name, KERNEL_NAME_LENGTH) != 0)
        return;
    free(portrait->name);
    portrait->name = memory_copy_string(basename(path));
}

void portrait_add_code(struct portrait *portrait, const struct code_event *code) {
    struct code_event copy = *code;
    copy.path = copy.runner_path = memory_copy_string(code->path);
    if (!portrait->code.count) complete_name(portrait, code->path);
    VECTOR_PUSH(&portrait->code, copy);
}

// A process in an uninterruptible wait may hold the lock that reading its memory takes.
static bool may_block(const struct proc_stat *status) { return status->letter == 'D'; }

static void read_arguments(struct portrait *portrait, int pid) {
    char words[WIRE_MAX_COMMAND];
    ssize_t size = proc_read(pid, 0, "cmdline", words, sizeof words);
    if (size <= 0) return;
    portrait->arguments_size = (uint32_t)size + (words[size - 1] != '\0');
    portrait->arguments = memory_copy(words, portrait->arguments_size);
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        complete_name(portrait, word);
}

// Under another name it has most likely gone on to another program, but it may only have renamed itself.
bool portrait_read_arguments(struct portrait *portrait, int pid) {
    if (portrait->arguments) return true;
    struct proc_stat status;
    if (!proc_read_stat(pid, 0, &status) || may_block(&status)) return false;
    read_arguments(portrait, pid);
    if (portrait->arguments && strncmp(status.name, portrait->name, KERNEL_NAME_LENGTH) != 0 &&
        strncmp(basename(portrait->arguments), portrait->name, KERNEL_NAME_LENGTH) != 0) {
        free(portrait->arguments);
        portrait->arguments = NULL;
        portrait->arguments_size = 0;
    }
    return portrait->arguments;
}

static void add_map(const struct process_map *map, void *context) {
    struct code_event code =
        change_describe_code(map->start, map->end, map->file_offset, map->inode, map->path);
    portrait_add_code(context, &code);
}

// A worker's name goes on with what it is doing just now, as in "kworker/0:1-events".
static struct portrait *take_kernel_thread(const char *name) {
    bool is_worker = strncmp(name, "kworker/", strlen("kworker/")) == 0 && strchr(name, ':');
    char *shown = memory_format("[%.*s]", (int)strcspn(name, is_worker ? "-+" : ""), name);
    struct portrait *portrait = portrait_begin(shown, 0);
    portrait->is_of_kernel = true;
    free(shown);
    return portrait;
}

struct portrait *portrait_take(int pid) {
    struct proc_stat status;
    if (!proc_read_stat(pid, 0, &status)) return portrait_of_unknown();
    if (status.flags & IS_KERNEL_THREAD) return take_kernel_thread(status.name);
    struct portrait *portrait = portrait_begin(status.name, 0);
    portrait->parent_pid = status.parent;
    if (may_block(&status)) return portrait;
    read_arguments(portrait, pid);
    errno = 0;
    portrait->is_unreadable = !process_maps_read(pid, add_map, portrait) && errno == EACCES;
    return portrait;
}

void portrait_announce(const struct portrait *portrait, struct event begin, struct batch *batch) {
    begin.type = EVENT_BEGIN;
    begin.program.path = portrait->name;
    begin.program.arguments = portrait->arguments ? portrait->arguments : "";
    begin.program.arguments_size = portrait->arguments_size;
    begin.program.arguments_cut = portrait->arguments_size >= WIRE_MAX_COMMAND - 1;
    begin.program.verdict = WIRE_SAMPLED;
    begin.program.is_late = !portrait->exec_ns;
    batch_add_copy(batch, &begin);
    VECTOR_EACH (code, &portrait->code)
        batch_add_copy(batch, &(struct event){.type = EVENT_CODE_ADD,
                                              .time_ns = begin.time_ns,
                                              .process_id = begin.process_id,
                                              .code = *code});
}
