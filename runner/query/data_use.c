#include "query/data_use.h"

#include "base/memory.h"
#include "query/allocation_sites.h"

#include <inttypes.h>
#include <sys/param.h>

struct builder {
    const struct report *report;
    struct profile profile; // The report's, but for its stacks, to which those of the accesses are added.
    struct allocation_sites *sites;
    data_row_list rows;
    size_t *row_numbers; // By object id: the index of its row plus one.
    struct map rows_by_identity, line_numbers, sizes;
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

static struct map_key identify(const struct report *report, const struct data_row *row) {
    const struct data_object_row *object = row->object;
    char *text;
    if (row->site)
        text = memory_format("%s\n%s\n%s\n%" PRIu32, report_module_path(report, row->site->function_id),
                             PROFILE_ROW(&report->profile, functions, row->site->function_id)->name,
                             report_file_path(report, row->site->file_id), row->site->line);
    else
        text = memory_format("%s\n%s\n%" PRId64, object && object->path ? object->path : "",
                             object && object->name ? object->name : "", object ? object->address : 0);
    struct map_key identity = map_key_of_string(row->kind, text);
    free(text);
    return identity;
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
    struct data_row wanted = {.kind = object->kind, .object = object};
    if (object->stack_id) wanted.site = allocation_sites_find(builder->sites, object->stack_id).frame;
    size_t number = builder->row_numbers[object->id] = number_of_row(builder, wanted);
    struct data_row *row = &builder->rows.items[number - 1];
    row->block_size = MAX(row->block_size, object->block_size);
    struct map_key key = MAP_KEY(number, object->stack_id);
    int64_t size = MAX(object->size, object->block_size), known = (int64_t)map_get(&builder->sizes, key);
    if (size <= known) return;
    map_put(&builder->sizes, key, (uint64_t)size);
    row->size = MIN(row->size + size - known, PROFILE_MAX_NS);
}

static void add_line(struct builder *builder, size_t row_number, uint32_t stack_id, struct amount amount) {
    struct data_row *row = &builder->rows.items[row_number - 1];
    struct allocation_site site = allocation_sites_find(builder->sites, stack_id);
    uint32_t leaf_id = PROFILE_ROW(&builder->profile, stacks, stack_id)->location_id;
    struct data_line line = {site.frame, site.stack_id == stack_id ? 0 : owner_of(&builder->profile, leaf_id),
                             amount};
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

static void add_bucket(struct builder *builder, const struct bucket *bucket, uint32_t stack_id) {
    const struct access_row *access = access_of(builder->report, bucket);
    bool is_in_kernel = bucket->mode == MODE_SYSTEM_CALL || bucket->mode == MODE_KERNEL;
    size_t number =
        access
            ? builder->row_numbers[access->object_id]
            : number_of_row(builder, (struct data_row){.kind = is_in_kernel ? DATA_IN_KERNEL : DATA_UNKNOWN});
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
    builder.profile.stacks = (__typeof__(builder.profile.stacks)){0};
    PROFILE_EACH (stack, &report->profile, stacks) VECTOR_PUSH(&builder.profile.stacks, *stack);
    uint32_t *stack_ids = memory_zeroed(report->buckets.count + 1, sizeof *stack_ids);
    for (size_t index = 0; index < report->buckets.count; index++)
        stack_ids[index] = add_stack_of_access(&builder, &report->buckets.items[index]);
    builder.sites = allocation_sites_create(&builder.profile);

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
    return keep_used(builder.rows);
}

void data_use_free(data_row_list *rows) {
    VECTOR_EACH (row, rows) VECTOR_FREE(&row->lines);
    VECTOR_FREE(rows);
}
