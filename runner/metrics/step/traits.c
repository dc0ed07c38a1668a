#include "metrics/step/traits.h"

#include <string.h>

enum {
    MIN_RECURRENCES = 4,
    MAX_TRAITS_OF_COLUMN = 6,
    TALLY_SIZE = 1024, // A power of two, above SERIES_MAX_ROWS.
};

// How often each symbol of a column comes back after another.
struct tally {
    struct {
        symbol symbol;
        uint16_t runs;
    } entries[TALLY_SIZE];
};

static symbol symbol_at(const struct series *series, size_t row, size_t column) {
    return series->symbols[row * series->column_count + column];
}

static size_t count_changes(const struct series *series, size_t column) {
    size_t changes = 0;
    for (size_t row = 1; row < series->row_count; row++)
        changes += symbol_at(series, row, column) != symbol_at(series, row - 1, column);
    return changes;
}

static unsigned count_run(struct tally *tally, symbol wanted) {
    size_t index = wanted % TALLY_SIZE;
    while (tally->entries[index].runs && tally->entries[index].symbol != wanted)
        index = (index + 1) % TALLY_SIZE;
    tally->entries[index].symbol = wanted;
    return ++tally->entries[index].runs;
}

static void make_trait(const struct series *series, size_t column, symbol wanted, struct trait *trait) {
    size_t matches = 0;
    for (size_t row = 0; row < series->row_count; row++) matches += symbol_at(series, row, column) == wanted;
    bool is_rare = matches <= series->row_count / 2;
    trait->count = 0;
    for (size_t row = 0; row < series->row_count; row++)
        if ((symbol_at(series, row, column) == wanted) == is_rare)
            trait->rows[trait->count++] = (uint16_t)row;
}

static bool is_new(const struct trait *traits, const struct trait *last) {
    for (; traits < last; traits++)
        if (traits->count == last->count &&
            memcmp(traits->rows, last->rows, last->count * sizeof *last->rows) == 0)
            return false;
    return true;
}

size_t traits_find(const struct series *series, struct trait *traits) {
    size_t count = 0;
    for (size_t column = 0; column < series->column_count && count < MAX_TRAITS; column++) {
        if (count_changes(series, column) < 2 * (MIN_RECURRENCES - 1)) continue;
        struct tally tally = {0};
        size_t end = count + MAX_TRAITS_OF_COLUMN;
        for (size_t row = 0; row < series->row_count && count < end && count < MAX_TRAITS; row++) {
            symbol here = symbol_at(series, row, column);
            bool starts_run = !row || here != symbol_at(series, row - 1, column);
            if (!starts_run || count_run(&tally, here) != MIN_RECURRENCES) continue;
            make_trait(series, column, here, &traits[count]);
            count += is_new(traits, &traits[count]);
        }
    }
    return count;
}
