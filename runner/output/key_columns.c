#include "output/key_columns.h"

#include <inttypes.h>
#include <string.h>

void key_columns_add(struct table *table, unsigned keys) {
    if (keys & KEY_RANK) TABLE_ADD_COLUMNS(table, COLUMN("Rank", "rank", INTEGER));
    if (keys & (KEY_PROCESS | KEY_THREAD)) TABLE_ADD_COLUMNS(table, COLUMN("PID", "pid", INTEGER));
    if (keys & KEY_THREAD) TABLE_ADD_COLUMNS(table, COLUMN("TID", "tid", INTEGER));
    if (keys & KEY_COMMAND) TABLE_ADD_COLUMNS(table, COLUMN("Command", "command", TEXT));
    if (keys & KEY_PROCESS) TABLE_ADD_COLUMNS(table, COLUMN("Process", "process", TEXT));
    if (keys & KEY_THREAD) TABLE_ADD_COLUMNS(table, COLUMN("Thread", "thread", TEXT));
    if (keys & KEY_TASK) TABLE_ADD_COLUMNS(table, COLUMN("Task", "task", TEXT));
    if (keys & KEY_MODE) TABLE_ADD_COLUMNS(table, COLUMN("Mode", "mode", TEXT));

    bool has_function = keys & KEYS_OF_FUNCTIONS;
    if (keys & KEY_MODULE)
        TABLE_ADD_COLUMNS(table, COLUMN("Module", "module", TEXT));
    else if (has_function)
        TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN(keys & KEY_LINE ? NULL : "Module", "module", TEXT));
    if (keys & KEY_FILE || has_function)
        TABLE_ADD_COLUMNS(table,
                          COLUMN((keys & (KEY_FILE | KEY_LINE)) == KEY_FILE ? "File" : NULL, "file", PATH));
    if (has_function)
        TABLE_ADD_COLUMNS(table, COLUMN(keys & KEY_LINE ? "Line" : NULL, NULL, PATH),
                          COLUMN(NULL, "line", INTEGER), COLUMN(NULL, "inlined", FLAG),
                          COLUMN("Function", "function", NAME));
}

static struct cell label_cell(struct table *table, const struct report *report, enum key key,
                              struct subject subject) {
    return TEXT_CELL(table_keep(table, keys_label(report, key, subject)));
}

static void add_context(struct table *table, const struct report *report, unsigned keys, uint32_t thread_id) {
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, thread_id);
    const struct process_row *process = report_process_of(report, thread_id);
    if (keys & KEY_RANK) TABLE_ADD_CELLS(table, cell_if_known(report_run_of(report, thread_id)->rank));
    if (keys & (KEY_PROCESS | KEY_THREAD)) TABLE_ADD_CELLS(table, NUMBER_CELL(process->pid));
    if (keys & KEY_THREAD) TABLE_ADD_CELLS(table, NUMBER_CELL(thread->tid));
    if (keys & KEY_COMMAND) TABLE_ADD_CELLS(table, TEXT_CELL(report_program_of(report, thread_id)->name));
    if (keys & KEY_PROCESS) TABLE_ADD_CELLS(table, TEXT_CELL(report_command(report, process->id)));
    if (keys & KEY_THREAD) TABLE_ADD_CELLS(table, TEXT_CELL(thread->name));
}

// By function, the file and line are those of its definition.
static void add_function(struct table *table, const struct report *report, unsigned keys,
                         struct subject subject, const char *mark) {
    const struct profile_frame *frame = subject.frame;
    const struct profile_function *function = PROFILE_ROW(&report->profile, functions, frame->function_id);
    uint32_t line = keys & KEY_LINE ? frame->line : function->line;
    bool is_by_frame = keys & (KEY_LINE | KEY_FILE) || !function->file_id;
    const char *path = report_file_path(report, is_by_frame ? key_file_id(report, frame) : function->file_id);
    const char *location = !(keys & KEY_LINE) ? ""
                           : *path && line
                               ? table_keep(table, memory_format("%s:%" PRIu32, basename(path), line))
                               : report_module_name(report, frame->function_id);
    TABLE_ADD_CELLS(table, TEXT_CELL(report_module_name(report, frame->function_id)), TEXT_CELL(path),
                    TEXT_CELL(location), cell_unless_zero(line), NUMBER_CELL(*mark != '\0'),
                    MARKED_CELL(function->name, mark, 0));
}

void key_columns_add_cells(struct table *table, const struct report *report, unsigned keys,
                           struct subject subject, const char *mark) {
    if (keys & KEYS_OF_CONTEXT) add_context(table, report, keys, subject.thread_id);
    if (keys & KEY_TASK) TABLE_ADD_CELLS(table, label_cell(table, report, KEY_TASK, subject));
    if (keys & KEY_MODE) TABLE_ADD_CELLS(table, label_cell(table, report, KEY_MODE, subject));
    if (keys & KEYS_OF_FUNCTIONS) {
        add_function(table, report, keys, subject, mark);
        return;
    }
    if (keys & KEY_MODULE) TABLE_ADD_CELLS(table, label_cell(table, report, KEY_MODULE, subject));
    if (keys & KEY_FILE) TABLE_ADD_CELLS(table, label_cell(table, report, KEY_FILE, subject));
}
