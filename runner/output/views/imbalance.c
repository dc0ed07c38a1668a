// How each function's own value is spread over the ranks. A rank that never ran it counts as zero.
#include "output/views/views.h"

#include "output/unreliable.h"
#include "query/flat.h"

#include <sys/param.h>

struct spread {
    uint32_t code; // 0 for a rank's whole.
    size_t rank_count;
    struct amount sum;
    int64_t min, max;
    uint32_t max_context;
};

static void spread_add(struct spread *spread, uint32_t context, struct amount amount) {
    bool is_first = !spread->rank_count++;
    if (is_first || amount.value < spread->min) spread->min = amount.value;
    if (is_first || amount.value > spread->max) {
        spread->max = amount.value;
        spread->max_context = context;
    }
    amount_add(&spread->sum, amount);
}

static int compare_largest_first(const void *left_item, const void *right_item) {
    const struct spread *left = left_item, *right = right_item;
    return left->sum.value != right->sum.value ? COMPARE(right->sum.value, left->sum.value)
                                               : COMPARE(left->code, right->code);
}

// By group; the entries of contexts stay empty.
static struct spread *find_spreads(const struct groups *groups) {
    struct spread *spreads = memory_zeroed(groups->members.count, sizeof *spreads);
    struct amount *wholes = memory_zeroed(groups->members.count, sizeof *wholes);
    flat_list rows = flat_build(groups);
    VECTOR_EACH (row, &rows) {
        spreads[row->code].code = row->code;
        spread_add(&spreads[row->code], row->context, row->self);
        amount_add(&wholes[row->context], row->self);
    }
    for (uint32_t context = 1; context < groups->members.count; context++)
        if (wholes[context].value) spread_add(&spreads[0], context, wholes[context]);
    VECTOR_FREE(&rows);
    free(wholes);
    return spreads;
}

// Those that the filters on ranks leave, whether or not they have samples that the others leave.
static size_t count_ranks(const struct request *request) {
    struct map ranks = {0};
    PROFILE_EACH (thread, &request->report->profile, threads)
        if (filter_admits(request->report, &request->filters, KEY_RANK,
                          (struct subject){.thread_id = thread->id}))
            map_put(&ranks, MAP_KEY(report_run_of(request->report, thread->id)->rank, 0), true);
    size_t count = ranks.count;
    map_free(&ranks);
    return count;
}

static void add_row(struct table *table, const struct groups *groups, const struct spread *spread,
                    size_t rank_count) {
    const struct report *report = groups->report;
    int64_t mean = spread->sum.value / (int64_t)rank_count;
    bool is_in_all = spread->rank_count >= rank_count;
    int64_t min = is_in_all ? spread->min : MIN(spread->min, 0),
            max = is_in_all ? spread->max : MAX(spread->max, 0);
    int64_t max_rank = report_run_of(report, groups->members.items[spread->max_context].thread_id)->rank;
    struct cell excess = mean < 0 ? BLANK_CELL : SHARE_CELL(max - mean, mean);
    excess.is_rough =
        table->has_variances
            ? amount_effective_samples(spread->sum) < TABLE_FEW_SAMPLES * (double)rank_count
            : spread->sum.samples > 0 && spread->sum.samples < TABLE_FEW_SAMPLES * (int64_t)rank_count;
    uint32_t function_id = spread->code ? groups_frame(groups, spread->code)->function_id : 0;
    table_add_amount(table, spread->sum, report->total.value);
    TABLE_ADD_CELLS(table, NUMBER_CELL(min), NUMBER_CELL(mean), NUMBER_CELL(max), excess,
                    max == spread->max ? cell_if_known(max_rank) : BLANK_CELL,
                    TEXT_CELL(function_id ? report_module_name(report, function_id) : ""),
                    TEXT_CELL(function_id ? table_keep(table, report_function_label(report, function_id))
                                          : "[all functions]"));
}

void imbalance_fill(struct table *table, const struct request *request) {
    table_add_amount_columns(table, "Self", "self", true);
    TABLE_ADD_COLUMNS(table, COLUMN("Min", "min", VALUE), COLUMN("Mean", "mean", VALUE),
                      COLUMN("Max", "max", VALUE), COLUMN("Imbalance", "imbalance_percent", SHARE),
                      COLUMN("Max rank", "max_rank", INTEGER), COLUMN(NULL, "module", TEXT),
                      COLUMN("Function", "function", NAME));
    struct groups groups = groups_build(request->report, KEY_RANK | KEY_FUNCTION);
    struct spread *spreads = find_spreads(&groups);
    size_t rank_count = count_ranks(request);
    if (unreliable_spares(request, KEY_RANK)) spreads[0].sum.in_step = 0;
    qsort(spreads, groups.members.count, sizeof *spreads, compare_largest_first);
    for (size_t index = 0; rank_count && index < groups.members.count; index++)
        if (spreads[index].min || spreads[index].max) add_row(table, &groups, &spreads[index], rank_count);
    table_add_fact(table, "ranks", COLUMN_INTEGER, NUMBER_CELL((int64_t)rank_count));
    free(spreads);
    groups_free(&groups);
}
