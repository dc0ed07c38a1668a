#include "store/read/totals.h"

bool totals_add_metric(struct totals *totals, const struct profile *profile, const struct metric_row *row) {
    struct map_key key = map_key_of_string(0, row->metric.name);
    if (!map_get(&totals->first_ids, key)) map_put(&totals->first_ids, key, row->id);
    uint32_t first_id = (uint32_t)map_get(&totals->first_ids, key);
    VECTOR_PUSH(&totals->metrics, {.first_id = first_id});
    const struct metric *first = &PROFILE_ROW(profile, metrics, first_id)->metric;
    return first->unit == row->metric.unit && first->kind == row->metric.kind;
}

void totals_free(struct totals *totals) {
    map_free(&totals->first_ids);
    VECTOR_FREE(&totals->metrics);
}
