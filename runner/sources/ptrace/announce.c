#include "sources/ptrace/announce.h"

#include "base/clock.h"
#include "common/bare/kernel_name.h"
#include "os/proc.h"
#include "os/process_status.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

// /proc rounds each of its two parts down to 10 ms.
#define CHILDREN_ROUNDING_NS (20 * NS_PER_MS)

struct names {
    struct proc_stat status;
    char path[WIRE_MAX_PATH];
    const char *name;
};

// The kernel's name is that of the script or link that was run, but cut short.
static void read_names(pid_t pid, struct names *names) {
    char link[32];
    *names = (struct names){0};
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    if (readlink(link, names->path, sizeof names->path - 1) < 0) *names->path = '\0';
    proc_read_stat(pid, 0, &names->status);
    const char *name = names->status.name, *file = basename(names->path);
    names->name = strlen(name) >= KERNEL_NAME_LENGTH && strncmp(file, name, strlen(name)) == 0 ? file : name;
}

bool announce_is_excluded(pid_t pid, char *const *globs) {
    struct names names;
    if (!globs || !*globs) return false;
    read_names(pid, &names);
    for (; *globs; globs++)
        if (fnmatch(*globs, names.path, 0) == 0 || fnmatch(*globs, basename(names.path), 0) == 0 ||
            fnmatch(*globs, names.name, 0) == 0)
            return true;
    return false;
}

void announce_location(struct collector *collector, uint64_t id, pid_t pid) {
    collector_post(collector, &(struct event){.type = EVENT_LOCATED, .process_id = id, .outer_pid = pid});
}

static ino_t pid_namespace_of(pid_t pid) {
    char link[32];
    struct stat file = {0};
    snprintf(link, sizeof link, "/proc/%d/ns/pid", pid);
    stat(link, &file);
    return file.st_ino;
}

// True where that cannot be told.
static bool is_beside_parent(pid_t pid, pid_t parent) {
    ino_t parents = pid_namespace_of(parent);
    return !parents || parents == pid_namespace_of(pid);
}

void announce_program(struct collector *collector, const struct newcomer *newcomer,
                      enum wire_verdict verdict) {
    struct names names;
    char arguments[WIRE_MAX_COMMAND];
    read_names(newcomer->pid, &names);
    ssize_t result = proc_read(newcomer->pid, 0, "cmdline", arguments, sizeof arguments);
    uint32_t size = (uint32_t)MAX(result, 0);
    bool is_inner = !proc_shares_namespace(newcomer->pid, "pid"), is_older = newcomer->kind == NEWCOMER_OLDER;
    uint64_t children_ns = is_older ? names.status.children_cpu_ns : 0;
    struct program_event program = {
        .parent_id = newcomer->parent_id,
        .cpu_ns = newcomer->kind == NEWCOMER_FOUND ? 0 : process_status_cpu_ns(newcomer->pid),
        .older_children_ns = children_ns + (is_older ? CHILDREN_ROUNDING_NS : 0),
        .path = names.name,
        .arguments = arguments,
        .arguments_size = size + (size && arguments[size - 1] != '\0'),
        .pid = is_inner ? proc_read_own_id(newcomer->pid) : newcomer->pid,
        .verdict = verdict,
        .arguments_cut = size + 1 == sizeof arguments,
        .starts_pid_namespace = is_inner && (newcomer->kind != NEWCOMER_AT_EXEC ||
                                             !is_beside_parent(newcomer->pid, names.status.parent)),
        .is_placed = true,
        .is_late = newcomer->kind != NEWCOMER_AT_EXEC,
        .is_older = is_older};
    collector_post(collector, &(struct event){.type = EVENT_BEGIN,
                                              .tid = program.pid,
                                              .process_id = newcomer->id,
                                              .program = program});
    if (is_inner) announce_location(collector, newcomer->id, newcomer->pid);
}

void announce_refusal(struct collector *collector, uint64_t id, const char *cause) {
    collector_post(collector, &(struct event){.type = EVENT_REFUSED, .process_id = id, .name = cause});
}

static void post_code(struct collector *collector, uint64_t id, struct code_event code) {
    code.runner_path = code.path;
    collector_post(collector, &(struct event){.type = EVENT_CODE_ADD, .process_id = id, .code = code});
}

void announce_code(struct collector *collector, uint64_t id, const struct survey *survey,
                   const struct sampler *sampler, bool has_all) {
    for (const struct process_map *map = survey->maps.items;
         has_all && map < survey->maps.items + survey->maps.count; map++)
        post_code(collector, id,
                  (struct code_event){map->start, map->end, map->file_offset, map->path ? map->path : "",
                                      .kind = map->path ? WIRE_CODE_MAPPED : WIRE_CODE_ANONYMOUS});
    post_code(collector, id,
              (struct code_event){survey->sampler, survey->sampler + sampler->code_size, survey->sampler,
                                  sampler->path, .kind = WIRE_CODE_LOADED});
}
