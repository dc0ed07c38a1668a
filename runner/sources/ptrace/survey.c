#include "sources/ptrace/survey.h"

#include "base/memory.h"
#include "common/bare/range.h"
#include "os/proc.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 64, MAX_AUXILIARY_WORDS = 256 };

static void keep(const struct process_map *map, void *context) {
    struct survey *survey = context;
    struct process_map kept = *map;
    if (map->path) kept.path = memory_copy_string(map->path);
    VECTOR_PUSH(&survey->maps, kept);
    survey->has_preload |= map->path && strcmp(basename(map->path), "libtickprof.so") == 0;
}

// The kernel may have joined its code with other code before it, but not with its variables behind it.
static uint64_t find_sampler(const struct survey *survey, const struct sampler *sampler) {
    VECTOR_EACH (map, &survey->maps) {
        uint64_t start = map->end - sampler->code_size, identity = 0;
        if (!map->path && map->is_plain_text && map->end - map->start >= sampler->code_size &&
            survey_read(survey, start + sampler->header_offset, &identity, sizeof identity) &&
            identity == sampler->header.identity)
            return start;
    }
    return 0;
}

// gVisor does not name it.
static void name_vdso(struct survey *survey) {
    uint64_t vdso = survey_auxiliary(survey, AT_SYSINFO_EHDR);
    VECTOR_EACH (map, &survey->maps)
        if (map->start == vdso && !map->path)
            map->path = memory_copy_string("[vdso]"), map->file_start = vdso;
}

bool survey_take(struct survey *survey, pid_t tid, const struct sampler *sampler) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    *survey = (struct survey){.tid = tid};
    proc_read_stat(tid, tid, &survey->status);
    survey->memory = open(path, O_RDWR | O_CLOEXEC);
    if (survey->memory < 0 && (survey->memory = open(path, O_RDONLY | O_CLOEXEC)) < 0) return false;
    snprintf(path, sizeof path, "/proc/%d/exe", tid);
    if (readlink(path, survey->executable, sizeof survey->executable - 1) < 0 ||
        !process_maps_read(tid, keep, survey)) {
        errno = ESRCH;
        return false;
    }
    name_vdso(survey);
    survey->sampler = sampler ? find_sampler(survey, sampler) : 0;
    return true;
}

bool survey_claim(struct survey *survey) {
    survey->is_claimed = flock(survey->memory, LOCK_EX | LOCK_NB) == 0;
    return survey->is_claimed || errno != EWOULDBLOCK;
}

// A child of the runner may have a copy of the descriptor, which would keep the lock.
void survey_free(struct survey *survey) {
    if (survey->is_claimed) flock(survey->memory, LOCK_UN);
    survey->is_claimed = false;
    if (survey->tid && survey->memory >= 0) close(survey->memory);
    VECTOR_EACH (map, &survey->maps) free((char *)map->path);
    VECTOR_FREE(&survey->maps);
    survey->tid = 0;
}

static bool kernel_shows_code_start(void) {
    struct proc_stat own;
    return proc_read_stat(getpid(), 0, &own) && own.code_start;
}

// An exec says where the code is once it has mapped all. Memory that nobody has any more reads as empty,
// whereas an address that is not mapped gives an error.
bool survey_is_current(const struct survey *survey) {
    const struct proc_stat *before = &survey->status;
    struct proc_stat now;
    bool was_in_exec = !before->code_start && kernel_shows_code_start();
    return !was_in_exec && proc_read_stat(survey->tid, survey->tid, &now) &&
           now.code_start == before->code_start && now.stack_start == before->stack_start &&
           !((now.flags ^ before->flags) & PROC_HAS_NOT_EXECED) &&
           pread(survey->memory, &(char){0}, 1, 0) != 0;
}

bool survey_read(const struct survey *survey, uint64_t address, void *to, size_t size) {
    return pread(survey->memory, to, size, (off_t)address) == (ssize_t)size;
}

// From the end, where a lifeline has the mask that its code names.
static bool poke(pid_t tid, uint64_t address, const uint8_t *from, size_t size) {
    for (uint64_t end = address + size, start; end > address; end = start) {
        uint64_t aligned = (end - 1) & -sizeof(long);
        start = MAX(aligned, address);
        errno = 0;
        long word = end - start < sizeof word ? ptrace(PTRACE_PEEKDATA, tid, aligned, NULL) : 0;
        memcpy((uint8_t *)&word + (start - aligned), from + (start - address), end - start);
        if (errno || ptrace(PTRACE_POKEDATA, tid, aligned, word) != 0) return false;
    }
    return true;
}

// Under gVisor, and on kernels that are hardened so, /proc does not write to code, or not at all.
bool survey_write(const struct survey *survey, uint64_t address, const void *from, size_t size) {
    if (pwrite(survey->memory, from, size, (off_t)address) == (ssize_t)size) return true;
    if (survey->held) return poke(survey->held, address, from, size);
    struct iovec local = {(void *)from, size}, remote = {(void *)address, size};
    return process_vm_writev(survey->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

uint64_t survey_auxiliary(const struct survey *survey, uint64_t type) {
    uint64_t words[MAX_AUXILIARY_WORDS] = {0};
    proc_read(survey->tid, 0, "auxv", (char *)words, sizeof words);
    for (size_t index = 0; index < COUNT_OF(words) && words[index] != AT_NULL; index += 2)
        if (words[index] == type) return words[index + 1];
    return 0;
}

static bool read_header(const struct survey *survey, const struct process_map *map, Elf64_Ehdr *header) {
    return map->path && map->file_start && survey_read(survey, map->file_start, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_machine == ARCH_ELF_MACHINE;
}

// The vDSO is mapped whole, and ends in its section table. Zero where it cannot be told.
static uint64_t end_of_use(const struct survey *survey, const struct process_map *map) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!map->is_plain_text || !read_header(survey, map, &header) || header.e_phnum > MAX_SEGMENTS ||
        !survey_read(survey, map->file_start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return 0;
    if (*map->path != '/') return map->start + header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        uint64_t end = map->start + segment->p_offset + segment->p_memsz - map->file_offset;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && page_end(end) == map->end) return end;
    }
    return 0;
}

uint64_t survey_find_padding(const struct survey *survey, size_t size) {
    VECTOR_EACH (map, &survey->maps) {
        uint64_t end = end_of_use(survey, map);
        if (end > map->start && end + size <= map->end) return map->end - size;
    }
    return 0;
}

bool survey_is_for_this_cpu(const struct survey *survey) {
    VECTOR_EACH (map, &survey->maps)
        if (read_header(survey, map, &(Elf64_Ehdr){0})) return true;
    return false;
}
