#include "common/launch/inspect.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "common/launch/head.h"
#include "common/launch/inject.h"
#include "common/launch/loader_command.h"
#include "common/launch/needs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_DEPTH = 5, MAX_SCRIPT_LINE = 256 };

static struct wire_file_identity identity_of(const struct stat *status) {
    return (struct wire_file_identity){status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
}

bool inspect_identify(const char *path, struct wire_file_identity *identity) {
    struct stat status = {0};
    bool found = SYS(newfstatat, AT_FDCWD, path, &status, 0) == 0;
    *identity = identity_of(&status);
    return found;
}

uint64_t inspect_root(void) {
    struct statx root = {0};
    SYS(statx, AT_FDCWD, "/", AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &root);
    uint64_t identity[] = {root.stx_mnt_id, root.stx_ino, root.stx_dev_major, root.stx_dev_minor};
    return wire_hash(0, identity, sizeof identity);
}

static bool is_our_loader(struct wire_file_identity file, const struct wire_settings *settings) {
    return file.size == settings->loader.size && file.modified_seconds == settings->loader.modified_seconds &&
           file.modified_ns == settings->loader.modified_ns;
}

static enum wire_verdict inspect_loader(const struct head *head, const Elf64_Phdr *segment,
                                        const struct wire_settings *settings) {
    char path[256] = {0};
    if (segment->p_filesz >= sizeof path || !head_read(head, path, segment->p_filesz, segment->p_offset))
        return WIRE_OTHER_LOADER;
    if (text_after(text_base_name(path), "ld-musl")) return WIRE_MUSL;
    struct wire_file_identity loader;
    return inspect_identify(path, &loader) && is_our_loader(loader, settings) ? WIRE_SAMPLED
                                                                              : WIRE_OTHER_LOADER;
}

// The loader takes no preload from a caller that the program outranks.
static bool gains_privileges(const struct head *head) {
    const struct stat *status = &head->status;
    long user = SYS(getuid, 0), group = SYS(getgid, 0);
    long new_user = status->st_mode & S_ISUID ? (long)status->st_uid : SYS(geteuid, 0);
    long new_group = status->st_mode & S_ISGID ? (long)status->st_gid : SYS(getegid, 0);
    if (user >= 0 && new_user >= 0 && new_user != user) return true;
    if (group >= 0 && new_group >= 0 && new_group != group) return true;
    return user != 0 && SYS(fgetxattr, head->descriptor, "security.capability", NULL, 0) > 0;
}

static bool find_loader(const struct head *head, Elf64_Phdr *segment) {
    for (size_t index = 0; head_read_segment(head, index, segment); index++)
        if (segment->p_type == PT_INTERP) return true;
    return false;
}

static const char *library_path_of(const struct inspect_target *target) {
    return inject_find(target->environment, "LD_LIBRARY_PATH=");
}

static enum wire_verdict inspect_elf(const struct head *head, const struct inspect_target *target,
                                     const struct wire_settings *settings) {
    if (head->elf.e_ident[EI_CLASS] == ELFCLASS32) return WIRE_32_BIT;
    if (gains_privileges(head)) return WIRE_PRIVILEGED;
    if (!head_is_for_this_cpu(head)) return WIRE_OTHER_LOADER;
    Elf64_Phdr segment = {0};
    if (!find_loader(head, &segment)) return WIRE_STATIC;
    enum wire_verdict verdict = inspect_loader(head, &segment, settings);
    return verdict == WIRE_SAMPLED ? needs_inspect(head, library_path_of(target)) : verdict;
}

// The loader runs a program whatever loader that names, and whatever its mode. `head` is scratch space.
static enum wire_verdict inspect_loader_command(struct head *head, char *const *arguments,
                                                const struct inspect_target *target) {
    struct loader_command command = loader_command_parse(arguments);
    if (!command.program) return command.only_lists ? WIRE_ONLY_LISTS_LIBRARIES : WIRE_SAMPLED;
    if (head_open(head, AT_FDCWD, command.program) != HEAD_OPEN) return WIRE_UNREADABLE;
    enum wire_verdict verdict = WIRE_UNREADABLE;
    if (head_is_for_this_cpu(head))
        verdict = needs_inspect(head, command.library_path ? command.library_path : library_path_of(target));
    if (verdict == WIRE_NO_LIBC && !find_loader(head, &(Elf64_Phdr){0})) verdict = WIRE_STATIC;
    head_close(head);
    return verdict;
}

// A "#!" line, cut as the kernel cuts it.
struct script_line {
    char text[MAX_SCRIPT_LINE + 1];
    char *arguments[3]; // The interpreter, and the rest of the line if there is any.
};

static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

static void read_script_line(const struct head *head, struct script_line *line) {
    size_t length = 0;
    while (length < head->size && length < MAX_SCRIPT_LINE && head->text[length] != '\n') length++;
    while (is_blank(head->text[length - 1])) length--;
    *line = (struct script_line){0};
    bytes_copy(line->text, head->text, length);

    char *next = line->text + 2;
    while (is_blank(*next)) next++;
    line->arguments[0] = next;
    while (*next && !is_blank(*next)) next++;
    while (is_blank(*next)) *next++ = '\0';
    line->arguments[1] = *next ? next : NULL;
    line->arguments[2] = NULL;
}

static bool looks_like_text(const struct head *head) {
    for (size_t index = 0; index < head->size && head->text[index] != '\n'; index++)
        if (!head->text[index]) return false;
    return true;
}

static enum wire_verdict inspect_file(const char *path, const struct inspect_target *target,
                                      const struct wire_settings *settings, bool *exists) {
    struct head head = {0};
    struct script_line line;
    char *const *arguments = target->arguments;
    int directory = target->directory;
    char descriptor_path[32];
    if (!*path && directory >= 0) {
        text_append_decimal(text_append(descriptor_path, "/proc/self/fd/"), (uint32_t)directory);
        path = descriptor_path;
    }
    for (int depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++, directory = AT_FDCWD) {
        enum head_result opened = head_open(&head, directory, path);
        if (opened == HEAD_MISSING) {
            *exists = path == descriptor_path;
            break;
        }
        if (opened == HEAD_UNREADABLE)
            return head.status.st_mode & (S_ISUID | S_ISGID) ? WIRE_PRIVILEGED : WIRE_UNREADABLE;
        enum wire_verdict verdict = head_is_elf(&head) ? inspect_elf(&head, target, settings) : WIRE_SAMPLED;
        head_close(&head);

        if (verdict == WIRE_STATIC && is_our_loader(identity_of(&head.status), settings))
            return inspect_loader_command(&head, arguments, target);
        if (head_is_elf(&head)) return verdict;
        if (head.size >= 2 && text_after(head.text, "#!")) {
            read_script_line(&head, &line);
            arguments = line.arguments;
            path = arguments[0];
        } else if (looks_like_text(&head)) {
            path = "/bin/sh"; // execvp's answer to ENOEXEC.
        } else {
            return WIRE_OTHER_LOADER;
        }
    }
    return WIRE_UNREADABLE;
}

static size_t longest_directory(const char *search_path) {
    size_t longest = 0;
    for (size_t length = 0; *search_path; search_path++) {
        length = *search_path == ':' ? 0 : length + 1;
        if (length > longest) longest = length;
    }
    return longest < PATH_MAX ? longest : PATH_MAX;
}

static enum wire_verdict inspect_on_path(const struct inspect_target *target,
                                         const struct wire_settings *settings, bool *exists) {
    const char *next = target->search_path ? target->search_path : "/bin:/usr/bin";
    size_t name_length = text_length(target->path), longest = longest_directory(next);
    *exists = false;
    if (name_length > NAME_MAX) return WIRE_UNREADABLE;

    char path[longest + name_length + 2]; // No larger than needed: this may be a small stack.
    path[0] = '\0';
    for (bool more = true; more;) {
        size_t length = 0;
        while (next[length] && next[length] != ':') length++;
        if (length <= longest) {
            char *end = bytes_copy(path, next, length);
            text_append(text_append(end, length ? "/" : ""), target->path);
            long access = target->directory == AT_FDCWD ? ARCH_SYS_ACCESS(path, X_OK)
                                                        : SYS(faccessat, target->directory, path, X_OK);
            *exists = access == 0 || access == -EPERM;
            enum wire_verdict verdict =
                *exists ? inspect_file(path, target, settings, exists) : WIRE_UNREADABLE;
            if (*exists) return verdict;
        }
        more = next[length] == ':';
        next += length + more;
    }
    return WIRE_UNREADABLE;
}

bool inspect_pool_fits(uint64_t limit, uint64_t pool_size) { return limit / 6 >= pool_size; }

size_t inspect_pool_share(uint64_t pool_size) {
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &space);
    if (space.rlim_cur / 64 >= pool_size) return pool_size;
    size_t least = WIRE_LEAST_SHARE, share = space.rlim_cur / 64 & -(size_t)ARCH_PAGE_BYTES;
    if (least > pool_size) least = pool_size;
    if (share >= least) return share;
    return inspect_pool_fits(space.rlim_cur, least) ? least : 0;
}

static bool can_reach_libraries(const struct wire_settings *settings) {
    if (ARCH_SYS_ACCESS(settings->library, R_OK) != 0) return false;
    for (size_t index = 0; index < WIRE_COMPANION_COUNT; index++)
        if (*settings->companions[index] && ARCH_SYS_ACCESS(settings->companions[index], R_OK) != 0)
            return false;
    return true;
}

enum wire_verdict inspect_program(const struct inspect_target *target, const struct wire_settings *settings,
                                  bool *exists) {
    *exists = true;
    enum wire_verdict verdict = target->search && text_base_name(target->path) == target->path
                                    ? inspect_on_path(target, settings, exists)
                                    : inspect_file(target->path, target, settings, exists);
    if (verdict != WIRE_SAMPLED) return verdict;

    if (inject_find(target->environment, "LD_TRACE_LOADED_OBJECTS=")) return WIRE_ONLY_LISTS_LIBRARIES;
    if (!can_reach_libraries(settings)) return WIRE_LIBRARY_UNREACHABLE;
    return inspect_pool_share(settings->pool_size) ? WIRE_SAMPLED : WIRE_LOW_MEMORY_LIMIT;
}
