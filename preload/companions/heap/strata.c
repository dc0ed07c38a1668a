#include "companions/heap/strata.h"

#include "companions/heap/own_memory.h"

// An automatic window has sqrt(price * traffic / worth) bytes, which spends a given number of samples where
// they lower the error of live memory most. The price is the same for the whole run, and doubles with each
// step of the samples' debt, or of the number of kept blocks. Worth grows with the stratum's live bytes.
enum {
    DEBT_PER_DOUBLING_NS = 400 * 1000,
    BLOCKS_PER_DOUBLING = 6 * 1024,
    MAX_DOUBLINGS = 26,
    LIVE_BYTES_PER_WORTH = 16 * 1024,
    MAX_WORTH = 256,

    LEAST_CHARGE_NS = 3000, // For the runner's sake.
    USUAL_SAMPLES = 8,
    MOST_TIMES_USUAL = 4, // A thread that took longer has probably lost its CPU.
    MAX_LARGE_DEBT_NS = 20 * 1000 * 1000,
    SURE_LARGE_BLOCKS = 256, // Of each stratum, whatever the debt.

    STALE_WINDOW_FACTOR = 16,
    BUSY_TRAFFIC_BYTES = 64 * 1024,
    PROBE_PAGE_BYTES = 4096,
    MAX_WRAPPER_FRAME_BYTES = 512,
    FRAME_ALIGNMENT = 16,
};

#define MAX_WINDOW_BYTES (UINT64_C(1) << 35)

uint16_t strata_probes[STRATA_PROBES];
static bool has_tried_probe[STRATA_PROBES];

// What all threads have seen of a stratum.
static _Alignas(ARCH_PAGE_BYTES) union {
    struct history {
        _Atomic uint64_t traffic;
        _Atomic int64_t live_bytes;
        _Atomic uint64_t large_blocks;
    } of[STRATA_COUNT];
    char whole_pages[(STRATA_COUNT * sizeof(struct history) / ARCH_PAGE_BYTES + 1) * ARCH_PAGE_BYTES];
} histories;

void strata_start(void) { own_memory_adopt(&histories, sizeof histories); }

void strata_on_fork_in_child(void) { own_memory_clear(&histories, sizeof histories); }

static uint64_t least_of(uint64_t one, uint64_t other) { return one < other ? one : other; }

static int log2_of(uint64_t value) { return 63 - __builtin_clzll(value | 1); }

static uint64_t random_below(struct strata *strata, uint64_t limit) {
    if (!strata->random) strata->random = ledger_host->new_id();
    uint64_t bits = strata->random += 0x9e3779b97f4a7c15U; // SplitMix64.
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (uint64_t)((unsigned __int128)(bits ^ bits >> 31) * limit >> 64);
}

// Floating point could change the program's exception flags, so this works with logarithms.
static uint64_t automatic_size(uint64_t traffic, int64_t live_bytes, const struct wire_heap_table *table) {
    uint64_t by_debt = table->debt_ns / DEBT_PER_DOUBLING_NS,
             by_blocks = table->live_blocks / BLOCKS_PER_DOUBLING;
    int price = (int)least_of(by_debt > by_blocks ? by_debt : by_blocks, MAX_DOUBLINGS);
    uint64_t worth =
        least_of(1 + (uint64_t)(live_bytes > 0 ? live_bytes : 0) / LIVE_BYTES_PER_WORTH, MAX_WORTH);
    int bits = price + log2_of(traffic) - log2_of(worth);
    return bits < 0 ? 1 : ((uint64_t)(bits % 2 ? 181 : 128) << bits / 2) / 128;
}

// With `live_bytes` of zero it does not depend on where any point has fallen.
static uint64_t wanted_size(uint64_t traffic, int64_t live_bytes, const struct wire_heap_table *table) {
    uint64_t interval = ledger_host->settings->memory_interval;
    return least_of(interval == WIRE_INTERVAL_AUTOMATIC ? automatic_size(traffic, live_bytes, table)
                                                        : interval,
                    MAX_WINDOW_BYTES);
}

static void open_window(struct strata *strata, struct window *window, uint64_t size) {
    *window = (struct window){size, random_below(strata, size), 0};
}

// The countdown ends at the point, at the window's end, and at each multiple of STRATA_LARGE_BYTES.
static void arm(struct strata *strata, size_t stratum, uint64_t position) {
    struct window *window = &strata->windows[stratum];
    window->stop = least_of(position <= window->point ? window->point : window->size - 1,
                            position | (STRATA_LARGE_BYTES - 1));
    strata->countdowns[stratum] = (int64_t)(window->stop - position);
}

static bool is_kept_for_size(struct history *history, uint64_t cost, const struct wire_heap_table *table) {
    return cost >= strata_cost(STRATA_LARGE_BYTES) &&
           (table->large_debt_ns < MAX_LARGE_DEBT_NS ||
            ledger_host->settings->memory_interval != WIRE_INTERVAL_AUTOMATIC ||
            (history->large_blocks < SURE_LARGE_BLOCKS && ++history->large_blocks));
}

// Whether a block takes part, and where a window is cut short, must not depend on the window's point. So that
// is decided only where the countdown ends wherever the point is.
struct strata_choice strata_choose(struct strata *strata, size_t stratum, uint64_t cost,
                                   const struct wire_heap_table *table) {
    struct history *history = &histories.of[stratum];
    struct window *window = &strata->windows[stratum];
    if (strata->countdowns[stratum] >= (int64_t)cost) {
        strata->countdowns[stratum] -= (int64_t)cost;
        return (struct strata_choice){0};
    }
    if (is_kept_for_size(history, cost, table)) return (struct strata_choice){cost, true};
    uint64_t position = window->stop - (uint64_t)strata->countdowns[stratum], end = position + cost;

    // A block that no window could miss needs none.
    if (cost >= window->size) {
        uint64_t size = wanted_size(history->traffic + cost, history->live_bytes, table);
        history->traffic += cost >= size ? cost : position;
        if (cost >= size) return (struct strata_choice){cost, false};
        open_window(strata, window, size);
        position = 0;
        end = cost;
    }

    uint64_t chosen = position <= window->point && window->point < end ? window->size : 0;
    bool is_stale = position / STRATA_LARGE_BYTES != end / STRATA_LARGE_BYTES &&
                    wanted_size(history->traffic + end, 0, table) < window->size / STALE_WINDOW_FACTOR;
    if (end >= window->size || is_stale) {
        uint64_t used = least_of(end, window->size);
        uint64_t size = wanted_size(history->traffic += used, history->live_bytes, table);
        open_window(strata, window, size > cost ? size : cost + 1);
        end -= used;
        if (window->point < end) chosen += window->size;
    }
    arm(strata, stratum, end);
    return (struct strata_choice){chosen, false};
}

void strata_charge(struct strata_choice choice, uint64_t taken_ns, struct wire_heap_table *table) {
    static _Atomic uint64_t usual_ns = LEAST_CHARGE_NS;
    uint64_t earlier_ns = usual_ns;
    uint64_t charge_ns =
        taken_ns < LEAST_CHARGE_NS ? LEAST_CHARGE_NS : least_of(taken_ns, MOST_TIMES_USUAL * earlier_ns);
    usual_ns = (earlier_ns * (USUAL_SAMPLES - 1) + charge_ns) / USUAL_SAMPLES;
    *(choice.is_for_size ? &table->large_debt_ns : &table->debt_ns) += charge_ns;
}

void strata_change_live(size_t stratum, int64_t bytes) { histories.of[stratum].live_bytes += bytes; }

static uint16_t find_probe(uintptr_t stack_pointer) {
    uintptr_t own = stack_pointer - sizeof(uintptr_t);
    for (uintptr_t other = own + FRAME_ALIGNMENT;
         other - own <= MAX_WRAPPER_FRAME_BYTES && (other ^ own) < PROBE_PAGE_BYTES; other += FRAME_ALIGNMENT)
        if (ledger_host->is_module_code(*(const uintptr_t *)other)) return (uint16_t)(other ^ own);
    return 0;
}

// A probe that finds data would spread its call over all strata, so it is given up.
void strata_learn_probe(size_t stratum, uintptr_t caller, uintptr_t stack_pointer) {
    if (histories.of[stratum].traffic < BUSY_TRAFFIC_BYTES) return;
    size_t index = strata_probe_index(caller, stack_pointer);
    if (!has_tried_probe[index])
        strata_probes[index] = find_probe(stack_pointer);
    else if (strata_probes[index] &&
             !ledger_host->is_module_code(strata_read_stack(stack_pointer, strata_probes[index])))
        strata_probes[index] = 0;
    has_tried_probe[index] = true;
}
