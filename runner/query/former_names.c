#include "query/former_names.h"

#include <string.h>

static int compare_periods(const void *left_item, const void *right_item) {
    const struct named_period *left = left_item, *right = right_item;
    return left->thread_id != right->thread_id ? COMPARE(left->thread_id, right->thread_id)
                                               : COMPARE(left->until_ns, right->until_ns);
}

static uint32_t row_for(struct profile *profile, struct map *rows, const struct former_name_row *former) {
    struct thread_row row = *PROFILE_ROW(profile, threads, former->thread_id);
    struct map_key key = map_key_of_string(row.id, former->name);
    if (strcmp(former->name, row.name) == 0) return row.id;
    if (map_get(rows, key)) return (uint32_t)map_get(rows, key);
    row.stored_id = row.id;
    row.id = (uint32_t)profile->threads.count + 1;
    row.name = former->name;
    row.has_states = false;
    row.cpu_ns = row.running_ns = row.waiting_ns = row.ready_ns = row.unobserved_ns = ROW_UNKNOWN;
    VECTOR_PUSH(&profile->threads, row);
    map_put(rows, key, row.id);
    return row.id;
}

void former_names_take_new(struct former_names *names, struct profile *profile) {
    struct map rows = {0};
    for (names->periods.count = 0; names->names_seen < profile->former_names.count; names->names_seen++) {
        const struct former_name_row *former = &profile->former_names.items[names->names_seen];
        VECTOR_PUSH(&names->periods, {former->thread_id, row_for(profile, &rows, former), former->until_ns});
    }
    map_free(&rows);
    VECTOR_SORT(&names->periods, compare_periods);
    for (; names->spans_seen < profile->spans.count; names->spans_seen++) {
        struct span_row *span = &profile->spans.items[names->spans_seen];
        span->thread_id = former_names_row_at(names, span->thread_id, span->start_ns);
    }
}

uint32_t former_names_row_at(const struct former_names *names, uint32_t thread_id, int64_t time_ns) {
    struct named_period wanted = {.thread_id = thread_id, .until_ns = time_ns};
    size_t over = VECTOR_COUNT_LEADING(item, &names->periods, compare_periods(item, &wanted) <= 0);
    bool is_former = over < names->periods.count && names->periods.items[over].thread_id == thread_id;
    return is_former ? names->periods.items[over].row_id : thread_id;
}

void former_names_free(struct former_names *names) { VECTOR_FREE(&names->periods); }
