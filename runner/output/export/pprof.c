// pprof's format: a gzipped protocol buffer, with the thread, process, command and rank as labels.
#include "output/export/formats.h"

#include "base/text.h"
#include "output/unreliable.h"
#include "pprof.pb-c.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8

// The sample types of Go's heap profiles, in its order.
static const struct heap_type {
    const char *name, *unit;
    const char *metric; // That makes it the default.
    enum heap_value value, value_at_peak;
} heap_types[] = {
    {"alloc_objects", "count", METRIC_NAME_ALLOCATIONS, HEAP_ALLOCATIONS, HEAP_ALLOCATIONS},
    {"alloc_space", "bytes", METRIC_NAME_ALLOCATED, HEAP_ALLOCATED, HEAP_ALLOCATED},
    {"inuse_objects", "count", METRIC_NAME_LEAKED_BLOCKS, HEAP_LEAKED_BLOCKS, HEAP_PEAK_BLOCKS},
    {"inuse_space", "bytes", METRIC_NAME_LEAKED, HEAP_LEAKED, HEAP_PEAK},
};

struct output {
    ProtobufCBuffer buffer; // First, since `append` gets its address.
    z_stream zlib;
    FILE *out;
    const struct report *report;
    const struct heap_type *heap_type; // The default one, in a heap profile. Else NULL.
    struct map strings, functions;     // To their indexes plus one, and to their ids.
};

static void compress_input(struct output *output, int flush) {
    uint8_t bytes[BUFSIZ];
    do {
        output->zlib.next_out = bytes;
        output->zlib.avail_out = sizeof bytes;
        deflate(&output->zlib, flush);
        fwrite(bytes, 1, sizeof bytes - output->zlib.avail_out, output->out);
    } while (output->zlib.avail_out == 0);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    struct output *output = (struct output *)buffer;
    output->zlib.next_in = (uint8_t *)bytes;
    output->zlib.avail_in = (uInt)size;
    compress_input(output, Z_NO_FLUSH);
}

#define MESSAGE(type, lower, ...)                                                                            \
    ((Pprof__##type){PROTOBUF_C_MESSAGE_INIT(&pprof__##lower##__descriptor), __VA_ARGS__})
#define WRITE_PIECE(output, ...)                                                                             \
    pprof__profile__pack_to_buffer(&MESSAGE(Profile, profile, __VA_ARGS__), &(output)->buffer)

static int64_t string(struct output *output, const char *text) {
    struct map_key key = map_key_of_string(0, text);
    uint64_t number = map_get(&output->strings, key);
    if (!number) {
        char *safe = text_escape(text);
        WRITE_PIECE(output, .n_strings = 1, .strings = &safe);
        free(safe);
        map_put(&output->strings, key, number = output->strings.count + 1);
    }
    return (int64_t)number - 1;
}

static int64_t owned_string(struct output *output, char *text) {
    int64_t index = string(output, text);
    free(text);
    return index;
}

// Whoever has recorded allocations, and names no metric, wants them rather than CPU time.
static bool is_heap_by_default(const struct report *report) {
    bool is_wanted = !report->options.metric_name && !report->options.uses_mode_key;
    PROFILE_EACH (run, &report->profile, runs) is_wanted = is_wanted && run->analyses & ANALYSIS_MEMORY;
    return is_wanted && profile_total(&report->profile, METRIC_NAME_ALLOCATED);
}

static const struct heap_type *choose_heap_type(const struct report *report) {
    if (!heap_is_known(&report->profile)) return NULL;
    for (size_t index = 0; index < COUNT_OF(heap_types); index++)
        if (metric_sums(&report->metric, heap_types[index].metric)) return &heap_types[index];
    return is_heap_by_default(report) ? &heap_types[COUNT_OF(heap_types) - 1] : NULL;
}

static Pprof__Unit unit(struct output *output, const char *kind, const char *name) {
    int64_t first = string(output, kind);
    return MESSAGE(Unit, unit, first, string(output, name));
}

static void write_comment(struct output *output, const char *text) {
    int64_t comment = string(output, text);
    WRITE_PIECE(output, .n_comments = 1, .comments = &comment);
}

// Returns their number.
static size_t list_sample_types(struct output *output, Pprof__Unit types[COUNT_OF(heap_types)]) {
    const struct chosen_metric *metric = &output->report->metric;
    if (!output->heap_type) {
        types[0] = unit(output, "samples", "count");
        types[1] = unit(output, metric->field, unit_of(metric->unit)->pprof_name);
        return 2;
    }
    for (size_t index = 0; index < COUNT_OF(heap_types); index++)
        types[index] = unit(output, heap_types[index].name, heap_types[index].unit);
    return COUNT_OF(heap_types);
}

static void write_head(struct output *output) {
    const struct report *report = output->report;
    const struct heap_type *heap_type = output->heap_type;
    const struct run_row *first = &report->profile.runs.items[0];
    int64_t elapsed_ns = 0;
    PROFILE_EACH (run, &report->profile, runs) elapsed_ns = MAX(elapsed_ns, run->elapsed_ns);
    string(output, "");
    int64_t comment = string(output, first->command);
    Pprof__Unit types[COUNT_OF(heap_types)], *order[COUNT_OF(heap_types)];
    size_t count = list_sample_types(output, types);
    for (size_t index = 0; index < count; index++) order[index] = &types[index];
    Pprof__Unit period_unit = heap_type ? unit(output, "space", "bytes") : types[1];
    WRITE_PIECE(output, .n_units = count, .units = order, .start_unix_ns = first->start_unix_ns,
                .duration_ns = elapsed_ns, .period_unit = &period_unit,
                .period = !heap_type && metric_is_duration(&report->metric) ? first->interval_ns : 0,
                .n_comments = 1, .comments = &comment,
                .default_kind = heap_type ? string(output, heap_type->name) : 0);
}

static void write_warnings(struct output *output) {
    const struct report *report = output->report;
    char *warning = output->heap_type ? NULL : unreliable_warning(report);
    if (warning) write_comment(output, warning);
    free(warning);
    if (!output->heap_type) return;
    char *time = memory_format("inuse values are those %s%s", report->metric.is_peak ? "of the peak, " : "",
                               request_level_time(report).text);
    write_comment(output, time);
    free(time);
    PROFILE_EACH (note, &report->profile, notes)
        if (heap_note_is_of_unseen(note)) write_comment(output, note->message);
}

static void write_mapping(struct output *output, uint32_t id) {
    const struct module_row *module = PROFILE_ROW(&output->report->profile, modules, id);
    Pprof__Mapping mapping = MESSAGE(Mapping, mapping, id, INT64_MAX, string(output, module->path),
                                     string(output, module->build_id), true, true, true, true);
    WRITE_PIECE(output, .n_mappings = 1, .mappings = (Pprof__Mapping *[]){&mapping});
}

// pprof takes the first mapping for the program.
static void write_mappings(struct output *output) {
    const struct profile *profile = &output->report->profile;
    uint32_t main_id = 0;
    for (uint32_t id = 1; !main_id && id <= profile->modules.count && profile->processes.count; id++)
        if (strcmp(basename(PROFILE_ROW(profile, modules, id)->path),
                   report_process_name(output->report, 1)) == 0)
            main_id = id;
    if (main_id) write_mapping(output, main_id);
    for (uint32_t id = 1; id <= profile->modules.count; id++)
        if (id != main_id) write_mapping(output, id);
}

// In pprof a line's file is its function's, so a function is written once for each file that it has code in.
static uint64_t function_of(struct output *output, const struct profile_frame *frame) {
    const struct report *report = output->report;
    uint32_t file_id = key_file_id(report, frame);
    uint64_t id = map_get(&output->functions, MAP_KEY(frame->function_id, file_id));
    if (id) return id;
    map_put(&output->functions, MAP_KEY(frame->function_id, file_id), id = output->functions.count + 1);
    Pprof__Function function = MESSAGE(
        Function, function, id, owned_string(output, report_function_label(report, frame->function_id)),
        string(output, report_file_path(report, file_id)),
        PROFILE_ROW(&report->profile, functions, frame->function_id)->line);
    WRITE_PIECE(output, .n_functions = 1, .functions = (Pprof__Function *[]){&function});
    return id;
}

static void write_location(struct output *output, uint32_t id) {
    const struct profile *profile = &output->report->profile;
    const struct profile_location *row = PROFILE_ROW(profile, locations, id);
    Pprof__Line *lines = memory_zeroed(row->frame_count, sizeof *lines);
    Pprof__Line **order = (Pprof__Line **)memory_zeroed(row->frame_count, sizeof(void *));
    for (size_t depth = 0; depth < row->frame_count; depth++) {
        const struct profile_frame *frame = &profile->frames.items[row->first_frame + depth];
        lines[depth] = MESSAGE(Line, line, function_of(output, frame), frame->line);
        order[row->frame_count - 1 - depth] = &lines[depth];
    }
    Pprof__Location location =
        MESSAGE(Location, location, id, row->module_id, row->address, row->frame_count, order);
    WRITE_PIECE(output, .n_locations = 1, .locations = (Pprof__Location *[]){&location});
    free((void *)order);
    free(lines);
}

static Pprof__Label label(struct output *output, const char *key, char *text) {
    return MESSAGE(Label, label, string(output, key), owned_string(output, text));
}

static void write_sample(struct output *output, const struct bucket *bucket, int64_t *values,
                         size_t value_count) {
    const struct report *report = output->report;
    VECTOR(uint64_t) ids = {0};
    for (uint32_t id = bucket->stack_id; id; id = PROFILE_ROW(&report->profile, stacks, id)->parent_id)
        VECTOR_PUSH(&ids, PROFILE_ROW(&report->profile, stacks, id)->location_id);
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, bucket->thread_id);
    int64_t rank = report_run_of(report, thread->id)->rank;
    Pprof__Label labels[] = {
        label(output, "thread", memory_copy_string(thread->name)),
        label(output, "tid", memory_format("%" PRId64, thread->tid)),
        label(output, "pid", memory_format("%" PRId64, report_process_of(report, thread->id)->pid)),
        label(output, "command", memory_copy_string(report_program_of(report, thread->id)->name)),
        label(output, "rank", memory_format("%" PRId64, rank))};
    Pprof__Label *order[COUNT_OF(labels) + 1], shares;
    size_t count = COUNT_OF(labels) - (rank == ROW_UNKNOWN);
    for (size_t index = 0; index < count; index++) order[index] = &labels[index];
    if (bucket->is_in_step || bucket->is_estimate) {
        shares = label(output, "shares", memory_copy_string(bucket->is_in_step ? "unreliable" : "estimated"));
        order[count++] = &shares;
    }
    Pprof__Sample sample = MESSAGE(Sample, sample, ids.count, ids.items, value_count, values, count, order);
    WRITE_PIECE(output, .n_samples = 1, .samples = (Pprof__Sample *[]){&sample});
    VECTOR_FREE(&ids);
}

static void write_samples(struct output *output) {
    const struct report *report = output->report;
    VECTOR_EACH (bucket, &report->buckets) {
        int64_t values[] = {bucket->amount.samples, bucket->amount.value};
        if ((report->metric.kind == METRIC_SUM || bucket->amount.value) && !ferror(output->out))
            write_sample(output, bucket, values, COUNT_OF(values));
    }
}

static void write_heap_samples(struct output *output) {
    const struct report *report = output->report;
    VECTOR_EACH (bucket, &report->heap.buckets) {
        int64_t values[COUNT_OF(heap_types)];
        bool has_any = false;
        for (size_t index = 0; index < COUNT_OF(heap_types); index++) {
            const struct heap_type *type = &heap_types[index];
            values[index] = bucket->amounts[report->metric.is_peak ? type->value_at_peak : type->value].value;
            has_any |= values[index] != 0;
        }
        if (has_any && !bucket->is_left_out && !ferror(output->out))
            write_sample(output,
                         &(struct bucket){.thread_id = bucket->thread_id, .stack_id = bucket->stack_id},
                         values, COUNT_OF(values));
    }
}

bool pprof_print(const struct request *request) {
    const struct report *report = request->report;
    struct output output = {.buffer = {append},
                            .out = request->page.out,
                            .report = report,
                            .heap_type = choose_heap_type(report)};
    if (deflateInit2(&output.zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    write_head(&output);
    write_warnings(&output);
    write_mappings(&output);
    for (uint32_t id = 1; id <= report->profile.locations.count; id++) write_location(&output, id);
    if (output.heap_type)
        write_heap_samples(&output);
    else
        write_samples(&output);
    compress_input(&output, Z_FINISH);
    deflateEnd(&output.zlib);
    map_free(&output.strings);
    map_free(&output.functions);
    if (output.heap_type && !report->metric.is_of_heap) {
        request->page.on_note("this is a heap profile; --metric cpu gives one of CPU time");
        formats_note_unseen_heap(request);
    }
    return true;
}
