#include "code/symbols/search.h"

#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <string.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

struct attempt {
    struct search *search;
    bool (*is_useful)(Elf *elf);
    struct debug_file *file;
    const char *link; // NULL where there is none.
    GElf_Word link_crc;
};

// NULL where the file is the module's.
static char *describe_mismatch(const struct attempt *attempt) {
    const char *wanted = attempt->search->build_id, *found = attempt->file->build_id;
    if (*wanted && strcmp(wanted, found) == 0) return NULL;
    if (*wanted && *found) return memory_format("its build id %s does not match %s", found, wanted);
    if (attempt->link && debug_file_crc(attempt->file) == attempt->link_crc) return NULL;
    return memory_copy_string(attempt->link ? "its checksum does not match the one in .gnu_debuglink"
                              : *wanted     ? "it has no build id"
                                            : "the profiled binary has no build id to check it by");
}

// Frees `path`.
static bool try_file(const struct attempt *attempt, char *path) {
    struct search *search = attempt->search;
    bool is_open = debug_file_open(attempt->file, path);
    search->met_stall |= !is_open && errno == FILE_STALLED;
    bool found = is_open && attempt->is_useful(attempt->file->elf);
    char *mismatch = found ? describe_mismatch(attempt) : NULL;
    if (mismatch) {
        // A rebuilt file at the module's own path is common, and not worth reporting.
        if (!search->refusal.text[0] && strcmp(path, search->path) != 0)
            error_set(&search->refusal, "refused %s: %s", path, mismatch);
        found = false;
    }
    if (!found) debug_file_close(attempt->file);
    free(mismatch);
    free(path);
    return found;
}

static bool try_build_id(const struct attempt *attempt, const char *folder) {
    const char *id = attempt->search->build_id;
    return strlen(id) > 2 &&
           try_file(attempt, memory_format("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
}

static bool try_link_beside(const struct attempt *attempt, const char *path) {
    const char *link = attempt->link;
    int length = (int)(basename(path) - path);
    return try_file(attempt, memory_format("%.*s%s", length, path, link)) ||
           try_file(attempt, memory_format("%.*s.debug/%s", length, path, link)) ||
           try_file(attempt, memory_format(SYSTEM_FOLDER "%.*s%s", length, path, link));
}

static bool try_link(const struct attempt *attempt) {
    if (!attempt->link) return false;
    const char *path = attempt->search->path;
    char *real_path = file_resolve(path);
    bool found = try_link_beside(attempt, path) ||
                 (real_path && strcmp(real_path, path) != 0 && try_link_beside(attempt, real_path));
    free(real_path);
    return found;
}

static bool try_unpacked_package(const struct attempt *attempt, const char *folder) {
    char *inner = memory_format("%s" SYSTEM_FOLDER, folder);
    bool found = try_build_id(attempt, inner);
    free(inner);
    return found;
}

static bool try_folder(const struct attempt *attempt, const char *folder) {
    const char *name = basename(attempt->search->path);
    return try_build_id(attempt, folder) || try_unpacked_package(attempt, folder) ||
           try_file(attempt, memory_format("%s/%s", folder, name)) ||
           try_file(attempt, memory_format("%s/%s.debug", folder, name)) ||
           (attempt->link && try_file(attempt, memory_format("%s/%s", folder, attempt->link)));
}

static bool is_candidate(const struct attempt *attempt, const struct listed_file *listed) {
    const char *name = basename(listed->path), *module = basename(attempt->search->path);
    size_t length = strlen(module);
    return (*listed->build_id && strcmp(listed->build_id, attempt->search->build_id) == 0) ||
           (strncmp(name, module, length) == 0 && (!name[length] || strcmp(name + length, ".debug") == 0)) ||
           (attempt->link && strcmp(name, attempt->link) == 0);
}

bool search_find(struct search *search, bool (*is_useful)(Elf *elf), struct debug_file *file) {
    struct attempt attempt = {search, is_useful, file, NULL, 0};
    if (search->binary) attempt.link = dwelf_elf_gnu_debuglink(search->binary, &attempt.link_crc);
    if (*search->build_id && try_file(&attempt, memory_copy_string(search->path))) return true;
    for (char *const *folder = search->paths->folders; folder && *folder; folder++)
        if (try_folder(&attempt, *folder)) return true;
    VECTOR_EACH (listed, &search->paths->listed)
        if (is_candidate(&attempt, listed) && try_file(&attempt, memory_copy_string(listed->path)))
            return true;
    return try_build_id(&attempt, SYSTEM_FOLDER) || try_link(&attempt);
}

void search_list_files(char *const *folders, FILE *out) {
    FTS *walk = fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) return;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        struct debug_file file;
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_SL) ||
            !debug_file_open(&file, entry->fts_path))
            continue;
        fprintf(out, "%s%c%s%c", file.build_id, '\0', file.path, '\0');
        debug_file_close(&file);
    }
    fts_close(walk);
}

void search_add_listed(struct search_paths *paths, const char *listing, size_t size) {
    for (const char *id = listing, *path; id < listing + size; id = strchr(path, '\0') + 1) {
        path = strchr(id, '\0') + 1;
        VECTOR_PUSH(&paths->listed, {id, path});
    }
}
