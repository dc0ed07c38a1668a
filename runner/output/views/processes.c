// The tree of processes, children in the order of their start. Siblings that ran the same program and ended
// alike are one row, and so are their like children.
#include "output/views/views.h"

#include "base/text.h"
#include "output/heap_notes.h"
#include "output/unreliable.h"

#include <inttypes.h>
#include <sys/param.h>

#define MIN_ALIKE 4

// By process id; entry 0 is the parent of the main processes.
struct family {
    VECTOR(uint32_t) children;
    VECTOR(const struct program_row *) programs;
    int64_t selected;
    bool is_shown;
    bool is_only_forked; // It still runs its parent's program.
};

struct row {
    VECTOR(uint32_t) members;
    uint32_t depth;
};

typedef VECTOR(struct row) row_list;

// Leaves out the parent's program, with which a process starts, if the process went on to exec another.
static void list_programs(const struct report *report, struct family *families) {
    struct map commands = {0}, started = {0};
    PROFILE_EACH (program, &report->profile, programs)
        map_put(&commands, map_key_of_string(program->process_id, program->command), true);
    PROFILE_EACH (program, &report->profile, programs) {
        uint32_t process_id = program->process_id;
        uint32_t parent_id = PROFILE_ROW(&report->profile, processes, process_id)->parent_id;
        bool is_inherited = !map_get(&started, MAP_KEY(process_id, 0)) &&
                            map_get(&commands, map_key_of_string(parent_id, program->command));
        map_put(&started, MAP_KEY(process_id, 0), true);
        families[process_id].is_only_forked = is_inherited;
        if (!is_inherited || program->id == report->last_program_ids[process_id])
            VECTOR_PUSH(&families[process_id].programs, program);
    }
    map_free(&started);
    map_free(&commands);
}

// A narrowed report shows the processes that have a selected value, and their ancestors.
static struct family *find_families(const struct report *report) {
    const struct profile *profile = &report->profile;
    struct family *families = memory_zeroed(profile->processes.count + 1, sizeof *families);
    VECTOR_EACH (bucket, &report->buckets)
        families[report_process_of(report, bucket->thread_id)->id].selected += bucket->amount.value;
    for (size_t id = profile->processes.count; id > 0; id--) {
        families[id].is_shown |= !report->is_narrowed || families[id].selected;
        families[PROFILE_ROW(profile, processes, id)->parent_id].is_shown |= families[id].is_shown;
    }
    PROFILE_EACH (process, profile, processes)
        if (families[process->id].is_shown) VECTOR_PUSH(&families[process->parent_id].children, process->id);
    list_programs(report, families);
    return families;
}

static const char *reason_not_sampled(const struct report *report, uint32_t process_id) {
    uint32_t program_id = report->last_program_ids[process_id];
    return program_id ? PROFILE_ROW(&report->profile, programs, program_id)->not_sampled : NULL;
}

static struct map_key likeness_of(const struct report *report, uint32_t id) {
    const struct process_row *process = PROFILE_ROW(&report->profile, processes, id);
    const char *reason = reason_not_sampled(report, id);
    uint64_t scope =
        map_key_of_string((uint64_t)process->status << 2 | process->state, reason ? reason : "").first;
    return map_key_of_string(scope, report_process_name(report, id));
}

// Pushes the rows of a row's children so that the first is on top.
static void push_children(const struct request *request, const struct family *families,
                          const struct row *parent, uint32_t depth, row_list *pending) {
    VECTOR(uint32_t) children = {0};
    struct map counts = {0}, numbers = {0};
    VECTOR_EACH (member, &parent->members)
        VECTOR_EACH (child, &families[*member].children) {
            struct map_key key = likeness_of(request->report, *child);
            map_put(&counts, key, map_get(&counts, key) + 1);
            VECTOR_PUSH(&children, *child);
        }
    size_t min_alike = request->keys & KEY_PROCESS                  ? SIZE_MAX
                       : request->keys || parent->members.count > 1 ? 2
                                                                    : MIN_ALIKE;
    row_list rows = {0};
    VECTOR_EACH (child, &children) {
        struct map_key key = likeness_of(request->report, *child);
        size_t number = map_get(&counts, key) >= min_alike ? map_get(&numbers, key) : 0;
        if (!number || number > rows.count) {
            VECTOR_PUSH(&rows, {.depth = depth});
            map_put(&numbers, key, number = rows.count);
        }
        VECTOR_PUSH(&rows.items[number - 1].members, *child);
    }
    while (rows.count) VECTOR_PUSH(pending, rows.items[--rows.count]);
    VECTOR_FREE(&rows);
    VECTOR_FREE(&children);
    map_free(&counts);
    map_free(&numbers);
}

static char *describe_end(const struct process_row *process) {
    if (process->state == PROCESS_RUNNING) return memory_copy_string("still running");
    if (process->state == PROCESS_ENDED || process->status == ROW_UNKNOWN)
        return memory_copy_string(process->state == PROCESS_KILLED ? "killed" : "ended");
    if (process->state == PROCESS_KILLED) return memory_copy_string(text_signal(process->status).text);
    return memory_format("exit %" PRId64, process->status);
}

// From the first start to the last end, and the sum of the values that are known. A process's whole CPU time
// is that of its clock.
static void add_times(struct table *table, const struct report *report, const struct family *families,
                      const struct row *row) {
    bool uses_clocks = !report->is_narrowed && metric_is(&report->metric, METRIC_NAME_CPU), is_known = false;
    int64_t start_ns = INT64_MAX, end_ns = ROW_UNKNOWN, value = 0;
    VECTOR_EACH (member, &row->members) {
        const struct process_row *process = PROFILE_ROW(&report->profile, processes, *member);
        int64_t own_end_ns = report_end_of(report, process);
        start_ns = MIN(start_ns, process->start_ns);
        end_ns = MAX(end_ns, own_end_ns);
        if (uses_clocks && process->cpu_ns == ROW_UNKNOWN) continue;
        value = MIN(value + (uses_clocks ? process->cpu_ns : families[*member].selected), PROFILE_MAX_NS);
        is_known = true;
    }
    TABLE_ADD_CELLS(table, NUMBER_CELL(start_ns),
                    end_ns != ROW_UNKNOWN ? NUMBER_CELL(end_ns - start_ns) : BLANK_CELL,
                    is_known ? NUMBER_CELL(value) : BLANK_CELL, SHARE_CELL(value, report->total.value));
}

static void add_row(struct table *table, const struct report *report, const struct family *families,
                    const struct row *row) {
    const struct process_row *first = PROFILE_ROW(&report->profile, processes, row->members.items[0]);
    const char *reason = reason_not_sampled(report, first->id);
    int64_t count = (int64_t)row->members.count;
    TABLE_ADD_CELLS(
        table,
        cell_if_known(count == 1 ? PROFILE_ROW(&report->profile, runs, first->run_id)->rank : ROW_UNKNOWN),
        count == 1 ? NUMBER_CELL(first->pid) : BLANK_CELL, NUMBER_CELL(count), NUMBER_CELL(row->depth));
    add_times(table, report, families, row);
    TABLE_ADD_CELLS(
        table, TEXT_CELL(table_keep(table, describe_end(first))), reason ? TEXT_CELL(reason) : BLANK_CELL,
        count == 1 ? MARKED_CELL(report_command(report, first->id), NULL, row->depth)
                   : MARKED_CELL(report_process_name(report, first->id),
                                 table_keep(table, memory_format(" (%s times)", text_count(count).text)),
                                 row->depth));

    const struct family *family = &families[first->id];
    for (size_t index = family->programs.count; index-- > 0;) {
        const struct program_row *program = family->programs.items[index];
        if (index + 1 < family->programs.count)
            table_add_remark(table, memory_format("(exec from: %s)", program->command), row->depth);
        else if (program->title && count == 1 && !family->is_only_forked)
            table_add_remark(table, memory_format("(started as: %s)", program->command), row->depth);
        if (program->not_sampled)
            table_add_remark(table, memory_format("(not sampled: it %s)", program->not_sampled), row->depth);
        if (count > 1) break;
    }
}

bool processes_print(const struct request *request) {
    const struct report *report = request->report;
    struct table table = table_for(request->report);
    TABLE_ADD_COLUMNS(&table, COLUMN(report_has_ranks(report) ? "Rank" : NULL, "rank", INTEGER),
                      COLUMN("PID", "pid", INTEGER), COLUMN(NULL, "count", INTEGER),
                      COLUMN(NULL, "depth", INTEGER), OPTIONAL_COLUMN("Start", "start_seconds", DURATION),
                      OPTIONAL_COLUMN("Duration", "duration_seconds", DURATION),
                      COLUMN(report->metric.title, report->metric.field, VALUE), BAR_COLUMN,
                      COLUMN("Status", "status", TEXT), COLUMN(NULL, "not_sampled", TEXT),
                      COLUMN("Command", "command", TEXT));
    struct family *families = find_families(report);
    row_list pending = {0};
    uint32_t top = 0;
    push_children(request, families, &(struct row){.members = {&top, 1, 1}}, 0, &pending);
    bool has_grouped = false;
    while (pending.count) {
        struct row row = pending.items[--pending.count];
        has_grouped |= row.members.count > 1;
        add_row(&table, report, families, &row);
        push_children(request, families, &row, row.depth + 1, &pending);
        VECTOR_FREE(&row.members);
    }
    if (has_grouped && request->page.format == PAGE_TEXT)
        table_add_note(&table,
                       memory_copy_string("Like commands are one row; `--group-by process` lists each."));
    if (report->total.in_step && !unreliable_spares(request, KEY_PROCESS))
        table_add_note(&table, unreliable_warning(report));
    if (report->metric.is_peak && request->page.format == PAGE_TEXT) {
        table_add_note(&table, request_describe_peak(report));
        if (table_row_count(&table) > 1)
            table_add_note(
                &table,
                memory_copy_string("`--filter process=PID` or `command=NAME` gives a selection's own peak."));
    }
    heap_notes_add(&table, report);
    if (!heap_notes_replace_table(report, &request->page)) table_print(&table, &request->page);
    table_free(&table);
    VECTOR_FREE(&pending);
    for (size_t id = 0; id <= report->profile.processes.count; id++) {
        VECTOR_FREE(&families[id].children);
        VECTOR_FREE(&families[id].programs);
    }
    free(families);
    return true;
}
