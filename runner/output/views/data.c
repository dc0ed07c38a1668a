// The variables, allocation sites, stacks and mapped files that the time went to, each with the lines that
// touch it.
#include "output/views/views.h"

#include "base/text.h"
#include "domain/counter.h"
#include "query/counters.h"
#include "query/data_use.h"
#include "query/load.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

// Text without --limit has this many objects, and further ones only where they matter.
#define MIN_SHARE_OF_FURTHER_OBJECT 0.01
enum { USUAL_OBJECTS = 5 };

enum { LINES_SHOWN = 3, LINES_IN_FIELD = 10, NOTABLE_PERCENT = 5 };

static const struct {
    const char *word;
    const char *label; // Of a row that is no one object.
} kinds[DATA_ROW_KIND_COUNT] = {
    [DATA_NONE] = {"none", "[computing]"},
    [DATA_GLOBAL] = {"global", NULL},
    [DATA_SECTION] = {"section", NULL},
    [DATA_THREAD_LOCAL] = {"thread-local", NULL},
    [DATA_STACK] = {"stack", NULL},
    [DATA_FILE] = {"file", NULL},
    [DATA_HEAP] = {"heap", NULL},
    [DATA_NOT_KEPT] = {"not-kept", "[block not kept]"},
    [DATA_ANONYMOUS] = {"anonymous", "[heap or anonymous memory]"},
    [DATA_IN_KERNEL] = {"kernel", "[in the kernel]"},
    [DATA_OF_TICKPROF] = {"tickprof", LABEL_OWN},
    [DATA_UNKNOWN] = {"unknown", "[address unknown]"},
};

// A counter of --event, which stands beside the report's own metric.
struct beside {
    struct report report;
    data_row_list rows;
    struct map by_identity;
};

struct output {
    const struct request *request;
    struct table table;
    data_row_list rows;
    VECTOR(struct beside *) besides;
    bool lacks_besides, shows_inferred;
};

static bool is_text(const struct output *output) { return output->request->page.format == PAGE_TEXT; }

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// Templates' arguments would push the line out of sight.
static char *brief_name(const struct report *report, uint32_t function_id) {
    char *label = report_function_label(report, function_id),
         *name = namesakes_brief(report->names.namesakes, label);
    free(label);
    return name;
}

static char *describe_frame(const struct report *report, const struct profile_frame *frame) {
    char *function = brief_name(report, frame->function_id);
    if (!frame->file_id || !frame->line) return function;
    char *text = memory_format("%s (%s:%" PRIu32 ")", function,
                               base_name(report_file_path(report, frame->file_id)), frame->line);
    free(function);
    return text;
}

static char *describe_line(const struct report *report, const struct data_line *line) {
    char *place = describe_frame(report, line->frame);
    if (!line->callee_id) return place;
    char *callee = brief_name(report, line->callee_id),
         *text = memory_format("%s, through %s", place, callee);
    free(callee);
    free(place);
    return text;
}

static char *describe_site(const struct report *report, const struct data_row *row) {
    struct memory_stream text;
    memory_stream_open(&text);
    char *site = describe_frame(report, row->site),
         *caller = row->caller ? describe_frame(report, row->caller) : NULL;
    fputs(site, text.file);
    if (row->site_offset) fprintf(text.file, " +0x%" PRIx64, row->site_offset);
    if (caller) fprintf(text.file, " < %s", caller);
    free(site);
    free(caller);
    return memory_stream_close(&text);
}

static char *name_of(const struct report *report, const struct data_row *row) {
    if (kinds[row->kind].label) return memory_copy_string(kinds[row->kind].label);
    if (row->site) return describe_site(report, row);
    const char *name = row->object->name, *path = row->object->path;
    if (row->kind == DATA_FILE && path) return memory_copy_string(path);
    return memory_copy_string(name ? name : "[unnamed]");
}

static char *describe_row(const struct data_row *row, const char *name) {
    const char *path = row->object ? row->object->path : NULL;
    if (row->site && row->block_size && row->size >= 2 * row->block_size)
        return memory_format("from %s, in blocks of up to %s", name,
                             unit_text(METRIC_BYTES, row->block_size).text);
    if (row->site) return memory_format("from %s", name);
    if (row->kind == DATA_STACK) return memory_format("of thread %s", name);
    return path && row->kind != DATA_FILE ? memory_format("%s (%s)", name, base_name(path))
                                          : memory_copy_string(name);
}

static char *list_lines(const struct report *report, const struct data_row *row) {
    struct memory_stream list;
    memory_stream_open(&list);
    for (size_t index = 0; index < MIN(row->lines.count, LINES_IN_FIELD); index++) {
        char *line = describe_line(report, &row->lines.items[index]);
        fprintf(list.file, "%s%s", index ? "; " : "", line);
        free(line);
    }
    return memory_stream_close(&list);
}

static void add_columns(struct output *output) {
    struct table *table = &output->table;
    const struct chosen_metric *metric = &output->request->report->metric;
    table_add_amount_columns(table, metric->title, metric->field, false);
    VECTOR_EACH (each, &output->besides) {
        metric = &(*each)->report.metric;
        bool is_time = metric->unit == METRIC_NANOSECONDS;
        TABLE_ADD_COLUMNS(
            table, COLUMN(metric->title, NULL, REAL),
            {NULL,
             table_keep(table, memory_format("%s_%s", metric->field, unit_of(metric->unit)->field_ending)),
             is_time ? COLUMN_DURATION : COLUMN_INTEGER, false});
    }
    TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Exact", "exact_percent", SHARE), COLUMN("Size", NULL, REAL),
                      COLUMN(NULL, "size_bytes", INTEGER), COLUMN(NULL, "block_bytes", INTEGER),
                      COLUMN("Kind", "kind", TEXT), COLUMN(NULL, "name", TEXT), COLUMN(NULL, "path", TEXT),
                      COLUMN(NULL, "lines", TEXT), COLUMN("Data", NULL, NAME));
}

static struct cell kept_cell(struct table *table, char *text) { return TEXT_CELL(table_keep(table, text)); }

static struct cell unit_cell(struct table *table, enum metric_unit unit, int64_t value) {
    return kept_cell(table, memory_copy_string(unit_text(unit, value).text));
}

static bool is_data(const struct data_row *row) { return row->object && row->kind != DATA_NONE; }

static void add_row(struct output *output, const struct data_row *row) {
    const struct report *report = output->request->report;
    struct table *table = &output->table;
    table_add_amount(table, row->amount, report->total.value);
    VECTOR_EACH (each, &output->besides) {
        const struct data_row *same = map_get_pointer(&(*each)->by_identity, row->identity);
        int64_t value = same ? same->amount.value : 0;
        TABLE_ADD_CELLS(table, unit_cell(table, (*each)->report.metric.unit, value), NUMBER_CELL(value));
    }
    const char *name = table_keep(table, name_of(report, row));
    const char *path = row->site     ? report_module_path(report, row->site->function_id)
                       : row->object ? row->object->path
                                     : NULL;
    output->shows_inferred |= is_data(row) && row->exact_value != row->amount.value;
    TABLE_ADD_CELLS(table, is_data(row) ? SHARE_CELL(row->exact_value, row->amount.value) : BLANK_CELL,
                    row->size ? unit_cell(table, METRIC_BYTES, row->size) : BLANK_CELL,
                    cell_unless_zero(row->size), cell_unless_zero(row->block_size),
                    is_text(output) && kinds[row->kind].label ? BLANK_CELL : TEXT_CELL(kinds[row->kind].word),
                    TEXT_CELL(name), path ? TEXT_CELL(path) : BLANK_CELL,
                    is_text(output) ? BLANK_CELL : kept_cell(table, list_lines(report, row)),
                    kept_cell(table, describe_row(row, name)));
}

// As details, so that --limit counts objects.
static void add_lines(struct output *output, const struct data_row *row) {
    size_t count = MIN(row->lines.count, LINES_SHOWN);
    for (const struct data_line *line = row->lines.items; line < row->lines.items + count; line++) {
        if (line > row->lines.items && line->amount.value < row->amount.value / 100 * NOTABLE_PERCENT) break;
        char *text = describe_line(output->request->report, line);
        table_add_detail(
            &output->table,
            memory_format("%6s %s", text_percent(line->amount.value, row->amount.value).text, text));
        free(text);
    }
}

static bool is_notable(const struct output *output, unsigned kind) {
    VECTOR_EACH (row, &output->rows)
        if (row->kind == kind)
            return row->amount.value >= output->request->report->total.value / 100 * NOTABLE_PERCENT;
    return false;
}

static void add_note(struct output *output, const char *text) {
    table_add_note(&output->table, memory_copy_string(text));
}

static void explain_unnamed_rows(struct output *output) {
    const struct profile *profile = &output->request->report->profile;
    if (is_notable(output, DATA_UNKNOWN))
        add_note(output, "The address is unknown in generated code, where jumps meet, after a call, and "
                         "without a sample.");
    if (is_notable(output, DATA_ANONYMOUS))
        add_note(output,
                 "In a static or attached program no allocations are seen, so heap blocks have no names.");
    if (!is_notable(output, DATA_NOT_KEPT)) return;
    PROFILE_EACH (note, profile, notes)
        if (strncmp(note->name, NOTE_PREFIX_HEAP_UNSEEN, strlen(NOTE_PREFIX_HEAP_UNSEEN)) == 0) {
            add_note(output, note->message);
            return;
        }
    add_note(
        output,
        profile->runs.items->analyses & ANALYSIS_ACCESS
            ? "[block not kept] is free memory, the allocator's own, and small blocks whose pointer was no "
              "longer at hand, as in nested containers without optimisation."
            : "Only some small blocks were kept. `record --collect memory-access` names the others too.");
}

static void add_notes(struct output *output) {
    const struct report *report = output->request->report;
    bool is_time = report->metric.unit == METRIC_NANOSECONDS;
    table_add_fact(&output->table, "measures", COLUMN_TEXT,
                   TEXT_CELL(is_time ? "time" : report->metric.parts[0]));
    if (!is_text(output) || !output->rows.count) return;
    if (is_time)
        add_note(output,
                 "This measures time, not cache misses: that of the instructions which touch each object.");
    if (output->shows_inferred)
        add_note(
            output,
            "Exact is the part whose address was known. The rest is inferred, as from an array's start.");
    if (output->lacks_besides)
        add_note(output,
                 "Events get their columns when the run is over. Until then, choose one with --metric.");
    explain_unnamed_rows(output);
}

static bool load_beside(struct output *output, const char *name) {
    const struct request *request = output->request;
    if (metric_includes(&request->report->metric, name)) return true;
    if (request->report->profile.is_recording) { // A second reading would have other samples, and no lines.
        output->lacks_besides = true;
        return true;
    }
    struct report_options options = request->report->options;
    options.metric_name = name;
    struct beside *beside = memory_zeroed(1, sizeof *beside);
    if (!report_load(&beside->report, &options, request->error)) {
        free(beside);
        return false;
    }
    VECTOR_PUSH(&output->besides, beside);
    if (!filter_apply(&beside->report, &request->filters, request->error)) return false;
    beside->rows = data_use_build(&beside->report);
    VECTOR_EACH (row, &beside->rows) map_put_pointer(&beside->by_identity, row->identity, row);
    return true;
}

static bool check_profile(const struct request *request, const metric_list *counters) {
    const struct report *report = request->report;
    PROFILE_EACH (run, &report->profile, runs)
        if (!(run->analyses & ANALYSES_OF_HEAP))
            return error_set(request->error,
                             "%s does not say which data the time went to: that comes from `tickprof record "
                             "--collect memory-access`",
                             report->options.path_count > 1 ? "one of the profiles"
                                                            : report->options.paths[0]);
    bool has_addresses = strcmp(report->metric.parts[0], METRIC_NAME_CPU) == 0 &&
                         !metric_includes(&report->metric, METRIC_NAME_WAIT);
    VECTOR_EACH (counter, counters) has_addresses |= metric_is(&report->metric, (*counter)->name);
    return has_addresses ||
           error_set(request->error, "data is about CPU time or an --event, so it cannot have that --metric");
}

static void free_output(struct output *output) {
    VECTOR_EACH (each, &output->besides) {
        data_use_free(&(*each)->rows);
        map_free(&(*each)->by_identity);
        report_free(&(*each)->report);
        free(*each);
    }
    VECTOR_FREE(&output->besides);
    data_use_free(&output->rows);
}

static bool is_shown(const struct output *output, const struct data_row *row, size_t objects_before) {
    const struct request *request = output->request;
    if (request->page.row_limit) return (size_t)(row - output->rows.items) < request->page.row_limit;
    return !is_data(row) || objects_before < USUAL_OBJECTS ||
           (double)row->amount.value >= MIN_SHARE_OF_FURTHER_OBJECT * (double)request->report->total.value;
}

// The data come first, with their lines; then, in a row each, the time that went to none.
static void add_text_rows(struct output *output) {
    size_t objects = 0;
    int64_t hidden = 0, hidden_value = 0;
    VECTOR_EACH (row, &output->rows) {
        if (!is_shown(output, row, objects)) {
            hidden++;
            hidden_value += row->amount.value;
        } else if (is_data(row)) {
            objects++;
            add_row(output, row);
            add_lines(output, row);
        }
    }
    VECTOR_EACH (row, &output->rows)
        if (!is_data(row) && is_shown(output, row, 0)) add_row(output, row);
    if (hidden)
        table_add_note(&output->table,
                       memory_format("Not shown: %s more row%s, with %s.%s", text_count(hidden).text,
                                     text_plural(hidden),
                                     text_percent(hidden_value, output->request->report->total.value).text,
                                     output->request->page.row_limit ? "" : " --limit N shows N rows."));
}

static void print_rows(struct output *output) {
    const struct request *request = output->request;
    output->rows = data_use_build(request->report);
    output->table = table_for(request->report);
    add_columns(output);
    if (is_text(output))
        add_text_rows(output);
    else
        VECTOR_EACH (row, &output->rows) add_row(output, row);
    add_notes(output);
    request_finish_table(request, &output->table);
}

bool data_print(const struct request *request) {
    struct output output = {.request = request};
    metric_list counters = counters_list(&request->report->profile);
    bool is_loaded = check_profile(request, &counters);
    VECTOR_EACH (counter, &counters) is_loaded = is_loaded && load_beside(&output, (*counter)->name);
    if (is_loaded) print_rows(&output);
    VECTOR_FREE(&counters);
    free_output(&output);
    return is_loaded;
}
