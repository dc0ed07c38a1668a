#include "query/data_use.h"

#include "base/memory.h"
#include "query/allocation_sites.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { LARGE_BLOCK_BYTES = 64 << 10 };

struct builder {
    const struct report *report;
    struct profile profile; // The report's, but for its stacks, to which those of the accesses are added.
    struct allocation_sites *sites;
    data_row_list rows;
    size_t *row_numbers; // By object id: the index of its row plus one.
    struct map rows_by_identity, line_numbers, sizes, shared_sites;
};

static const struct access_row *access_of(const struct report *report, const struct bucket *bucket) {
    return bucket->access_id ? PROFILE_ROW(&report->profile, accesses, bucket->access_id) : NULL;
}

static uint32_t owner_of(const struct profile *profile, uint32_t location_id) {
    return profile->frames.items[PROFILE_ROW(profile, locations, location_id)->first_frame].function_id;
}

// The sampled instruction may belong to the next line. A frame of an interpreted language stays as it is.
static uint32_t add_stack_of_access(struct builder *builder, const struct bucket *bucket) {
    struct profile *profile = &builder->profile;
    const struct access_row *access = access_of(builder->report, bucket);
    struct profile_stack stack = *PROFILE_ROW(profile, stacks, bucket->stack_id);
    if (!access || !access->location_id ||
        owner_of(profile, access->location_id) != owner_of(profile, stack.location_id))
        return bucket->stack_id;
    VECTOR_PUSH(&profile->stacks, {stack.parent_id, access->location_id});
    return (uint32_t)profile->stacks.count;
}

static void print_frame(FILE *out, const struct report *report, const struct profile_frame *frame) {
    if (!frame) return;
    fprintf(out, "%s\n%s\n%s\n%" PRIu32 "\n", report_module_path(report, frame->function_id),
            PROFILE_ROW(&report->profile, functions, frame->function_id)->name,
            report_file_path(report, frame->file_id), frame->line);
}

static struct map_key identify(const struct report *report, const struct data_row *row) {
    const struct data_object_row *object = row->object;
    struct memory_stream words;
    memory_stream_open(&words);
    print_frame(words.file, report, row->site);
    print_frame(words.file, report, row->caller);
    if (object)
        fprintf(words.file, "%s\n%s\n%" PRIx64 " %" PRIx64, object->path ? object->path : "",
                object->name ? object->name : "", (uint64_t)object->address, row->site_offset);
    char *text = memory_stream_close(&words);
    struct map_key identity = map_key_of_string(row->kind, text);
    free(text);
    return identity;
}

// NULL at the root, and for a recursive call.
static const struct profile_frame *caller_of(const struct profile *profile, struct allocation_site site) {
    const struct profile_frame *caller = site.frame->depth ? site.frame - 1 : NULL;
    uint32_t parent_id = PROFILE_ROW(profile, stacks, site.stack_id)->parent_id;
    if (!caller) {
        if (!parent_id) return NULL;
        const struct profile_location *location =
            PROFILE_ROW(profile, locations, PROFILE_ROW(profile, stacks, parent_id)->location_id);
        caller = &profile->frames.items[location->first_frame + location->frame_count - 1];
    }
    return caller->function_id == site.frame->function_id ? NULL : caller;
}

static struct data_row row_of(const struct builder *builder, const struct data_object_row *object) {
    const struct profile *profile = &builder->profile;
    struct data_row row = {.kind = object->kind, .object = object};
    if (!object->stack_id) return row;
    struct allocation_site site = allocation_sites_find(builder->sites, object->stack_id);
    uint64_t start = PROFILE_ROW(profile, functions, site.frame->function_id)->address;
    row.site = site.frame;
    if (!site.frame->line && start)
        row.site_offset = PROFILE_ROW(profile, locations, site.frame->location_id)->address + 1 - start;
    if (object->block_size >= LARGE_BLOCK_BYTES) row.caller = caller_of(profile, site);
    return row;
}

static struct map_key identify_site(const struct builder *builder, struct data_row row) {
    row.caller = NULL;
    return identify(builder->report, &row);
}

// A program's own helper makes different arrays for different callers.
static void find_shared_sites(struct builder *builder) {
    struct map first_callers = {0};
    PROFILE_EACH (object, &builder->profile, data_objects) {
        struct data_row row = row_of(builder, object);
        if (!row.caller) continue;
        struct map_key site = identify_site(builder, row);
        uint64_t caller = identify(builder->report, &row).first | 1, first = map_get(&first_callers, site);
        if (first && first != caller) map_put(&builder->shared_sites, site, true);
        map_put(&first_callers, site, caller);
    }
    map_free(&first_callers);
}

static size_t number_of_row(struct builder *builder, struct data_row row) {
    row.identity = identify(builder->report, &row);
    if (!map_get(&builder->rows_by_identity, row.identity)) {
        VECTOR_PUSH(&builder->rows, row);
        map_put(&builder->rows_by_identity, row.identity, builder->rows.count);
    }
    return map_get(&builder->rows_by_identity, row.identity);
}

// A site's stacks hold their blocks side by side. Runs do not.
static void add_object(struct builder *builder, const struct data_object_row *object) {
    struct data_row wanted = row_of(builder, object);
    if (wanted.caller && !map_get(&builder->shared_sites, identify_site(builder, wanted)))
        wanted.caller = NULL;
    size_t number = builder->row_numbers[object->id] = number_of_row(builder, wanted);
    struct data_row *row = &builder->rows.items[number - 1];
    row->block_size = MAX(row->block_size, object->block_size);
    struct map_key key = MAP_KEY(number, object->stack_id);
    int64_t size = MAX(object->size, object->block_size), known = (int64_t)map_get(&builder->sizes, key);
    if (size <= known) return;
    map_put(&builder->sizes, key, (uint64_t)size);
    row->size = MIN(row->size + size - known, PROFILE_MAX_NS);
}

// In a static program libc is known only by its lack of lines.
static struct allocation_site find_line(const struct builder *builder, uint32_t stack_id) {
    const struct profile *profile = &builder->profile;
    struct allocation_site site = allocation_sites_find(builder->sites, stack_id);
    uint32_t parent_id = PROFILE_ROW(profile, stacks, site.stack_id)->parent_id;
    if (site.frame->line || !parent_id) return site;
    struct allocation_site caller = allocation_sites_find(builder->sites, parent_id);
    bool is_in_same_module = PROFILE_ROW(profile, functions, caller.frame->function_id)->module_id ==
                             PROFILE_ROW(profile, functions, site.frame->function_id)->module_id;
    return caller.frame->line && is_in_same_module ? caller : site;
}

static void add_line(struct builder *builder, size_t row_number, uint32_t stack_id, struct amount amount) {
    struct data_row *row = &builder->rows.items[row_number - 1];
    struct allocation_site site = find_line(builder, stack_id);
    uint32_t leaf_id = PROFILE_ROW(&builder->profile, stacks, stack_id)->location_id;
    struct data_line line = {site.frame, site.stack_id == stack_id ? 0 : owner_of(&builder->profile, leaf_id),
                             amount};
    if (row->kind == DATA_OF_TICKPROF) line.callee_id = 0;
    uint64_t words[] = {row_number, line.frame->function_id, line.frame->file_id, line.frame->line,
                        line.callee_id};
    struct map_key key = map_key_of_bytes(0, words, sizeof words);
    size_t number = map_get(&builder->line_numbers, key);
    if (number) {
        amount_add(&row->lines.items[number - 1].amount, amount);
    } else {
        VECTOR_PUSH(&row->lines, line);
        map_put(&builder->line_numbers, key, row->lines.count);
    }
}

static unsigned kind_without_access(const struct report *report, const struct bucket *bucket) {
    const struct profile_function *leaf =
        PROFILE_ROW(&report->profile, functions, report_leaf(report, bucket->stack_id)->function_id);
    if (leaf->kind == FUNCTION_LABEL && strcmp(leaf->name, LABEL_OWN) == 0) return DATA_OF_TICKPROF;
    return bucket->mode == MODE_SYSTEM_CALL || bucket->mode == MODE_KERNEL ? DATA_IN_KERNEL : DATA_UNKNOWN;
}

static void add_bucket(struct builder *builder, const struct bucket *bucket, uint32_t stack_id) {
    const struct access_row *access = access_of(builder->report, bucket);
    size_t number =
        access
            ? builder->row_numbers[access->object_id]
            : number_of_row(builder, (struct data_row){.kind = kind_without_access(builder->report, bucket)});
    struct data_row *row = &builder->rows.items[number - 1];
    amount_add(&row->amount, bucket->amount);
    if (access && access->is_exact) row->exact_value += bucket->amount.value;
    add_line(builder, number, stack_id, bucket->amount);
}

static int compare_lines(const void *left_item, const void *right_item) {
    const struct data_line *left = left_item, *right = right_item;
    int order = COMPARE(right->amount.value, left->amount.value);
    if (!order) order = COMPARE(left->frame, right->frame);
    return order ? order : COMPARE(left->callee_id, right->callee_id);
}

static int compare_rows(const void *left_item, const void *right_item) {
    const struct data_row *left = left_item, *right = right_item;
    int order = COMPARE(right->amount.value, left->amount.value);
    if (!order) order = COMPARE(left->kind, right->kind);
    return order ? order : COMPARE(left->identity.first, right->identity.first);
}

static data_row_list keep_used(data_row_list rows) {
    size_t kept = 0;
    VECTOR_EACH (row, &rows) {
        VECTOR_SORT(&row->lines, compare_lines);
        if (row->amount.value)
            rows.items[kept++] = *row;
        else
            VECTOR_FREE(&row->lines);
    }
    rows.count = kept;
    VECTOR_SORT(&rows, compare_rows);
    return rows;
}

data_row_list data_use_build(const struct report *report) {
    struct builder builder = {report, report->profile,
                              .row_numbers =
                                  memory_zeroed(report->profile.data_objects.count + 1, sizeof(size_t))};
    __auto_type stacks = &builder.profile.stacks;
    stacks->capacity = stacks->count + 1;
    stacks->items = memory_zeroed(stacks->capacity, sizeof *stacks->items);
    if (stacks->count)
        memcpy(stacks->items, report->profile.stacks.items, stacks->count * sizeof *stacks->items);
    VECTOR_RESERVE(&builder.rows, DATA_ROW_KIND_COUNT);
    uint32_t *stack_ids = memory_zeroed(report->buckets.count + 1, sizeof *stack_ids);
    for (size_t index = 0; index < report->buckets.count; index++)
        stack_ids[index] = add_stack_of_access(&builder, &report->buckets.items[index]);
    builder.sites = allocation_sites_create(&builder.profile);

    find_shared_sites(&builder);
    PROFILE_EACH (object, &report->profile, data_objects) add_object(&builder, object);
    for (size_t index = 0; index < report->buckets.count; index++)
        add_bucket(&builder, &report->buckets.items[index], stack_ids[index]);

    allocation_sites_free(builder.sites);
    free(stack_ids);
    free(builder.row_numbers);
    VECTOR_FREE(&builder.profile.stacks);
    map_free(&builder.rows_by_identity);
    map_free(&builder.line_numbers);
    map_free(&builder.sizes);
    map_free(&builder.shared_sites);
    return keep_used(builder.rows);
}

void data_use_free(data_row_list *rows) {
    VECTOR_EACH (row, rows) VECTOR_FREE(&row->lines);
    VECTOR_FREE(rows);
}
