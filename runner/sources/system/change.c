#include "sources/system/change.h"

#include <string.h>

struct task_body {
    int32_t pid, parent_pid, tid, parent_tid;
};

// A text follows each of these two.
struct name_body {
    int32_t pid, tid;
};

struct mapping_body {
    int32_t pid, tid;
    uint64_t start, size, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
};

// Shared anonymous memory and huge pages have the names of files that the kernel made up.
static bool names_a_file(const char *name) {
    return name[0] == '/' && name[1] != '/' && strncmp(name, "/dev/zero", strlen("/dev/zero")) != 0 &&
           strncmp(name, "/anon_hugepage", strlen("/anon_hugepage")) != 0;
}

struct code_event change_describe_code(uint64_t start, uint64_t end, uint64_t file_offset, uint64_t inode,
                                       const char *name) {
    bool is_file = name && names_a_file(name);
    if (!is_file && !(name && strcmp(name, "[vdso]") == 0))
        return (struct code_event){start, end, .path = "", .runner_path = "", .kind = WIRE_CODE_ANONYMOUS};
    return (struct code_event){start,
                               end,
                               is_file ? file_offset : 0,
                               name,
                               name,
                               .inode = is_file ? inode : 0,
                               .kind = WIRE_CODE_MAPPED};
}

static const char *copy_text(const struct perf_record *record, size_t offset, struct batch *batch) {
    const char *text = (const char *)record->body + offset;
    if (record->body_size <= offset || !memchr(text, '\0', record->body_size - offset)) return NULL;
    return batch_copy(batch, text, strlen(text) + 1);
}

static bool decode_task(const struct perf_record *record, enum change_type type, struct change *change) {
    const struct task_body *body = record->body;
    if (record->body_size < sizeof *body) return false;
    *change = (struct change){type, body->pid, body->tid, body->parent_pid, .parent_tid = body->parent_tid};
    return true;
}

static bool decode_name(const struct perf_record *record, struct batch *batch, struct change *change) {
    const struct name_body *body = record->body;
    const char *name = copy_text(record, sizeof *body, batch);
    bool is_exec = record->header->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (name)
        *change = (struct change){is_exec ? CHANGE_EXEC : CHANGE_NAME, body->pid, body->tid, .name = name};
    return name;
}

// The flag that announces a build id in place of the inode is not heeded: it leaks from others' events.
static bool decode_mapping(const struct perf_record *record, struct batch *batch, struct change *change) {
    const struct mapping_body *body = record->body;
    const char *name = copy_text(record, sizeof *body, batch);
    if (!name || body->size > UINT64_MAX - body->start) return false;
    *change = (struct change){CHANGE_MAPPING, body->pid, body->tid,
                              .code = change_describe_code(body->start, body->start + body->size,
                                                           body->file_offset, body->inode, name)};
    return true;
}

bool change_decode(const struct perf_record *record, struct batch *batch, struct change *change) {
    switch (record->header->type) {
    case PERF_RECORD_FORK: return decode_task(record, CHANGE_FORK, change);
    case PERF_RECORD_EXIT: return decode_task(record, CHANGE_EXIT, change);
    case PERF_RECORD_COMM: return decode_name(record, batch, change);
    case PERF_RECORD_MMAP2: return decode_mapping(record, batch, change);
    default: return false;
    }
}
