#include "query/keys.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "query/short_name.h"

#include <inttypes.h>
#include <string.h>

static const char *const names[] = {"rank",   "command", "process", "thread",   "task", "mode",
                                    "module", "file",    "line",    "function", "stack"};

static const char *const mode_names[MODE_COUNT] = {[MODE_UNKNOWN] = "[no mode]",
                                                   [MODE_USER] = METRIC_NAME_USER,
                                                   [MODE_SYSTEM_CALL] = METRIC_NAME_SYSCALL,
                                                   [MODE_FAULT] = METRIC_NAME_FAULT,
                                                   [MODE_KERNEL] = "other-kernel"};

const char *key_name(enum key key) { return names[__builtin_ctz(key)]; }

enum key key_parse(const char *word, unsigned allowed, const char *option, struct error *error) {
    KEYS_EACH (key, allowed)
        if (strcasecmp(word, key_name(key)) == 0) return key;
    string_list known = {0};
    struct memory_stream all;
    memory_stream_open(&all);
    KEYS_EACH (key, allowed) {
        fprintf(all.file, "%s%s", known.count ? ", " : "", key_name(key));
        VECTOR_PUSH(&known, memory_copy_string(key_name(key)));
    }
    char *list = memory_stream_close(&all), *nearest = nearest_phrase(word, &known);
    error_set(error, "%s has no key '%.100s' (it takes %s)%s", option, word, list, nearest);
    free(nearest);
    free(list);
    string_list_free(&known);
    return 0;
}

uint32_t key_file_id(const struct report *report, const struct profile_frame *frame) {
    return frame->file_id ? frame->file_id
                          : PROFILE_ROW(&report->profile, functions, frame->function_id)->file_id;
}

// A label such as [start-up] is its own module and file, so that it keeps its row.
static const char *path_of(const struct report *report, enum key key, const struct profile_frame *frame) {
    const struct profile_function *function = PROFILE_ROW(&report->profile, functions, frame->function_id);
    const char *path = key == KEY_MODULE ? report_module_path(report, frame->function_id)
                                         : report_file_path(report, key_file_id(report, frame));
    if (*path) return path;
    return function->kind == FUNCTION_LABEL ? function->name
           : key == KEY_MODULE              ? "[no module]"
                                            : "[no source]";
}

struct subject key_subject_of(const struct report *report, const struct bucket *bucket) {
    return (struct subject){
        NULL, bucket->thread_id,
        bucket->scope_id ? PROFILE_ROW(&report->profile, scopes, bucket->scope_id)->task_id : 0,
        bucket->mode};
}

static const char *task_name_of(const struct report *report, struct subject subject) {
    return subject.task_id ? PROFILE_ROW(&report->profile, tasks, subject.task_id)->name : "[no task]";
}

static uint64_t hash_of(const char *text) { return map_key_of_string(0, text).first; }

static struct map_key identity_of(const struct report *report, enum key key, struct subject subject) {
    const struct profile_frame *frame = subject.frame;
    uint32_t thread_id = subject.thread_id;
    switch (key) {
    case KEY_RANK: return MAP_KEY(report_run_of(report, thread_id)->rank, 0);
    case KEY_COMMAND: return MAP_KEY(hash_of(report_program_of(report, thread_id)->name), 0);
    case KEY_PROCESS: return MAP_KEY(report_process_of(report, thread_id)->id, 0);
    case KEY_THREAD: return MAP_KEY(thread_id, 0);
    case KEY_TASK: return MAP_KEY(hash_of(task_name_of(report, subject)), 0);
    case KEY_MODE: return MAP_KEY(subject.mode, 0);
    case KEY_LINE: return MAP_KEY(frame->function_id, (uint64_t)frame->file_id << 32 | frame->line);
    case KEY_FUNCTION: return MAP_KEY(frame->function_id, 0);
    default: return MAP_KEY(hash_of(path_of(report, key, frame)), 0);
    }
}

struct map_key keys_identity(const struct report *report, unsigned keys, struct subject subject) {
    struct map_key parts[COUNT_OF(names)];
    size_t count = 0;
    KEYS_EACH (key, keys) parts[count++] = identity_of(report, key, subject);
    return map_key_of_bytes(keys, parts, count * sizeof *parts);
}

static char *label_of_line(const struct report *report, const struct profile_frame *frame) {
    char *function = report_function_label(report, frame->function_id);
    if (!frame->file_id || !frame->line) return function;
    char *label = memory_format("%s (%s:%" PRIu32 ")", function,
                                basename(report_file_path(report, frame->file_id)), frame->line);
    free(function);
    return label;
}

static char *label_of(const struct report *report, enum key key, struct subject subject) {
    uint32_t thread_id = subject.thread_id;
    switch (key) {
    case KEY_RANK: {
        int64_t rank = report_run_of(report, thread_id)->rank;
        return rank == ROW_UNKNOWN ? memory_copy_string("[no rank]") : memory_format("rank %" PRId64, rank);
    }
    case KEY_COMMAND: return memory_copy_string(report_program_of(report, thread_id)->name);
    case KEY_PROCESS: {
        const struct process_row *process = report_process_of(report, thread_id);
        return memory_format("%s (pid %" PRId64 ")", report_process_name(report, process->id), process->pid);
    }
    case KEY_THREAD: {
        const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, thread_id);
        return memory_format("%s (tid %" PRId64 ")", thread->name, thread->tid);
    }
    case KEY_TASK: return memory_copy_string(task_name_of(report, subject));
    case KEY_MODE: return memory_copy_string(mode_names[subject.mode]);
    case KEY_MODULE: return memory_copy_string(basename(path_of(report, key, subject.frame)));
    case KEY_FILE: return memory_copy_string(path_of(report, key, subject.frame));
    case KEY_LINE: return label_of_line(report, subject.frame);
    default: return report_function_label(report, subject.frame->function_id);
    }
}

char *keys_label(const struct report *report, unsigned keys, struct subject subject) {
    if (keys & KEY_LINE) keys &= ~(unsigned)(KEY_FUNCTION | KEY_FILE);
    char *label = NULL;
    KEYS_EACH (key, keys) {
        char *earlier = label, *part = label_of(report, key, subject);
        label = earlier ? memory_format("%s, %s", earlier, part) : memory_copy_string(part);
        free(earlier);
        free(part);
    }
    return label;
}

static void add_text(string_list *list, const char *text) { VECTOR_PUSH(list, memory_copy_string(text)); }
static void add_number(string_list *list, int64_t number) {
    VECTOR_PUSH(list, memory_format("%" PRId64, number));
}

static void add_path(string_list *list, const char *path, const char *suffix) {
    for (const char *end = path;; end++) {
        VECTOR_PUSH(list, memory_format("%s%s", end, suffix));
        if (!(end = strchr(end, '/'))) break;
    }
}

static void add_function(string_list *list, const struct report *report, uint32_t function_id) {
    size_t first = list->count;
    function_names_list(&report->names, &report->profile, function_id, list);
    size_t end = list->count;
    VECTOR_PUSH(list, report_function_label(report, function_id));
    for (size_t index = first; index < end; index++) {
        char *bare = short_name_bare(list->items[index]);
        add_text(list, short_name_unqualified(bare));
        VECTOR_PUSH(list, bare);
    }
    const char *name = PROFILE_ROW(&report->profile, functions, function_id)->name;
    if (strpbrk(name, "(<")) VECTOR_PUSH(list, namesakes_brief(report->names.namesakes, name));
}

void key_list_spellings(const struct report *report, enum key key, struct subject subject,
                        string_list *list) {
    uint32_t thread_id = subject.thread_id;
    char line[sizeof ":4294967295"];
    switch (key) {
    case KEY_RANK:
        if (report_run_of(report, thread_id)->rank != ROW_UNKNOWN)
            add_number(list, report_run_of(report, thread_id)->rank);
        break;
    case KEY_COMMAND:
        add_text(list, report_program_of(report, thread_id)->name);
        add_text(list, report_program_of(report, thread_id)->command);
        add_text(list, report_program_name(report_program_of(report, thread_id)));
        break;
    case KEY_PROCESS:
        add_text(list, report_process_name(report, report_process_of(report, thread_id)->id));
        add_text(list, PROFILE_ROW(&report->profile, programs,
                                   report->last_program_ids[report_process_of(report, thread_id)->id])
                           ->name);
        add_number(list, report_process_of(report, thread_id)->pid);
        break;
    case KEY_THREAD:
        add_text(list, PROFILE_ROW(&report->profile, threads, thread_id)->name);
        add_number(list, PROFILE_ROW(&report->profile, threads, thread_id)->tid);
        break;
    case KEY_TASK:
        add_text(list, task_name_of(report, subject));
        if (subject.task_id) add_text(list, PROFILE_ROW(&report->profile, tasks, subject.task_id)->domain);
        break;
    case KEY_MODE:
        add_text(list, mode_names[subject.mode]);
        if (MODE_BIT(subject.mode) & MODES_OF_KERNEL) add_text(list, METRIC_NAME_KERNEL);
        break;
    case KEY_MODULE:
        add_text(list, path_of(report, key, subject.frame));
        add_text(list, basename(path_of(report, key, subject.frame)));
        break;
    case KEY_FILE:
    case KEY_LINE:
        snprintf(line, sizeof line, ":%" PRIu32, subject.frame->line);
        add_path(list, path_of(report, KEY_FILE, subject.frame), key == KEY_LINE ? line : "");
        break;
    default: add_function(list, report, subject.frame->function_id);
    }
}
