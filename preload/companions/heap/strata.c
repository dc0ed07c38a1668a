#include "companions/heap/strata.h"

#include "common/bare/range.h"
#include "common/bare/slot.h"
#include "companions/heap/own_memory.h"

// An automatic window has sqrt(price * traffic / worth) bytes, which spends a given number of samples where
// they lower the error of live memory most. The price is the same for the whole run, and doubles with each
// step of the samples' debt, or of the number of kept blocks. Worth grows with the stratum's live bytes.
enum {
    EARLY_DOUBLINGS = 12,
    EARLY_STEP_NS = 150 * 1000,
    LATE_STEP_NS = 700 * 1000,
    STEP_BLOCKS = 6 * 1024,
    MAX_DOUBLINGS = 26,
    LIVE_BYTES_PER_WORTH = 16 * 1024,
    MAX_WORTH = 256,

    // Where most blocks stay live, the last window is at most such a part of them, whatever the price.
    LEAST_PILE_BYTES = 2 * 1024 * 1024,
    WINDOWS_PER_PILE = 32,

    // One stratum of mere churn need not spend the whole budget, once it has had enough windows.
    CHURN_WINDOW_NS = 1024 * 1024,
    ENOUGH_CHURN_WINDOWS = 256,

    LEAST_CHARGE_NS = 3000, // For the runner's sake.
    USUAL_SAMPLES = 8,
    MOST_TIMES_USUAL = 4, // A thread that took longer has probably lost its CPU.
    MAX_LARGE_DEBT_NS = 20 * 1000 * 1000,
    SURE_LARGE_BLOCKS = 256, // Of each stratum, whatever the debt.

    STALE_WINDOW_FACTOR = 16,
    BUSY_TRAFFIC_BYTES = 64 * 1024,
    SPLIT_TRAFFIC_BYTES = 256 * 1024,
    SMALL_BLOCK_BYTES = 512,
    PROBE_PAGE_BYTES = 4096,
    MAX_WRAPPER_FRAME_BYTES = 512,
    FRAME_ALIGNMENT = 16,
};

#define MAX_WINDOW_BYTES (UINT64_C(1) << 35)

uint16_t strata_probes[STRATA_PROBES];
static bool has_tried_probe[STRATA_PROBES];

// What all threads have seen of each stratum. It fills whole pages.
static struct {
    _Alignas(ARCH_PAGE_BYTES) _Atomic bool is_populated;
    struct history {
        _Atomic uint64_t traffic;
        _Atomic int64_t live_bytes;
        _Atomic uint64_t large_blocks;
    } of[STRATA_COUNT];
} histories;

void strata_start(void) { own_memory_adopt(&histories, sizeof histories); }

void strata_on_fork_in_child(void) { own_memory_clear(&histories, sizeof histories); }

// Most processes have one thread, and many are brief. Of many threads, most use few strata.
void strata_prepare(struct strata *strata) {
    if (atomic_exchange(&histories.is_populated, true)) return;
    uintptr_t start = page_start((uintptr_t)strata);
    own_memory_populate((void *)start, (uintptr_t)(strata + 1) - start);
    own_memory_populate(&histories, sizeof histories);
}

static bool is_automatic(void) { return ledger_host->settings->memory_interval == WIRE_INTERVAL_AUTOMATIC; }

static uint64_t least_of(uint64_t one, uint64_t other) { return one < other ? one : other; }

static uint64_t most_of(uint64_t one, uint64_t other) { return one > other ? one : other; }

static int log2_of(uint64_t value) { return 63 - __builtin_clzll(value | 1); }

static uint64_t random_below(struct strata *strata, uint64_t limit) {
    if (!strata->random) strata->random = ledger_host->new_id();
    uint64_t bits = strata->random += 0x9e3779b97f4a7c15U; // SplitMix64.
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (uint64_t)((unsigned __int128)(bits ^ bits >> 31) * limit >> 64);
}

// The first steps are short, so that a program's start leaves most of the credit to its work.
static int find_price(const struct wire_heap_table *table) {
    uint64_t debt_ns = table->debt_ns,
             early_ns = least_of(debt_ns, (uint64_t)EARLY_DOUBLINGS * EARLY_STEP_NS);
    uint64_t by_debt = early_ns / EARLY_STEP_NS + (debt_ns - early_ns) / LATE_STEP_NS;
    return (int)least_of(most_of(by_debt, table->live_blocks / STEP_BLOCKS), MAX_DOUBLINGS);
}

// Floating point could change the program's exception flags, so this works with logarithms.
static uint64_t automatic_size(uint64_t traffic, int64_t live_bytes, const struct wire_heap_table *table) {
    uint64_t worth =
        least_of(1 + (uint64_t)(live_bytes > 0 ? live_bytes : 0) / LIVE_BYTES_PER_WORTH, MAX_WORTH);
    int bits = find_price(table) + log2_of(traffic) - log2_of(worth);
    uint64_t size = bits < 0 ? 1 : ((uint64_t)(bits % 2 ? 181 : 128) << bits / 2) / 128;
    bool is_piling_up = live_bytes >= LEAST_PILE_BYTES && (uint64_t)live_bytes >= traffic / 2;
    return is_piling_up ? least_of(size, (uint64_t)live_bytes / WINDOWS_PER_PILE) : size;
}

static uint64_t wanted_size(uint64_t traffic, int64_t live_bytes, const struct wire_heap_table *table) {
    return least_of(is_automatic() ? automatic_size(traffic, live_bytes, table)
                                   : ledger_host->settings->memory_interval,
                    MAX_WINDOW_BYTES);
}

static void open_window(struct strata *strata, struct window *window, uint64_t size, uint64_t now_ns) {
    *window = (struct window){.size = size, .point = random_below(strata, size), .opened_ns = now_ns};
}

// After `used` bytes of the last.
static void open_next_window(struct strata *strata, size_t stratum, uint64_t used, uint64_t cost,
                             const struct wire_heap_table *table) {
    struct history *history = &histories.of[stratum];
    struct window *window = &strata->windows[stratum];
    uint64_t traffic = atomic_fetch_add(&history->traffic, used) + used, now_ns = ledger_host->now_ns();
    uint64_t size = most_of(wanted_size(traffic, history->live_bytes, table), cost + 1);
    if (is_automatic() && history->live_bytes <= 0) {
        uint64_t at_same_pace = used * CHURN_WINDOW_NS / most_of(now_ns - window->opened_ns, 1);
        size =
            most_of(size, least_of(least_of(at_same_pace, traffic / ENOUGH_CHURN_WINDOWS), MAX_WINDOW_BYTES));
    }
    open_window(strata, window, size, now_ns);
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
           (table->large_debt_ns < MAX_LARGE_DEBT_NS || !is_automatic() ||
            (history->large_blocks < SURE_LARGE_BLOCKS && ++history->large_blocks));
}

// The window is far too large for the present price, and has lasted for a while.
static bool is_stale(const struct window *window, uint64_t traffic, const struct wire_heap_table *table) {
    return wanted_size(traffic, 0, table) < window->size / STALE_WINDOW_FACTOR &&
           ledger_host->now_ns() - window->opened_ns > (uint64_t)STALE_WINDOW_FACTOR * CHURN_WINDOW_NS;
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
    if (is_kept_for_size(history, cost, table))
        return (struct strata_choice){.cost = cost, .is_for_size = true, .ends_window = true};
    uint64_t position = window->stop - (uint64_t)strata->countdowns[stratum], end = position + cost;

    // A block that no window could miss needs none.
    if (cost >= window->size) {
        uint64_t size = wanted_size(history->traffic + cost, history->live_bytes, table);
        history->traffic += cost >= size ? cost : position;
        if (cost >= size) return (struct strata_choice){.cost = cost, .ends_window = true};
        open_window(strata, window, size, ledger_host->now_ns());
        position = 0;
        end = cost;
    }

    uint64_t chosen = position <= window->point && window->point < end ? window->size : 0;
    bool is_checkpoint = position / STRATA_LARGE_BYTES != end / STRATA_LARGE_BYTES;
    bool ends_window =
        end >= window->size || (is_checkpoint && is_stale(window, history->traffic + end, table));
    if (ends_window) {
        uint64_t used = least_of(end, window->size);
        open_next_window(strata, stratum, used, cost, table);
        end -= used;
        if (window->point < end) chosen += window->size;
    }
    arm(strata, stratum, end);
    return (struct strata_choice){.cost = chosen, .ends_window = ends_window};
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

void strata_split_if_busy(struct strata *strata, size_t stratum, uint64_t cost) {
    if (stratum >= STRATA_OF_CALLS || !*ledger_host->place_finder || cost <= strata_cost(SMALL_BLOCK_BYTES) ||
        histories.of[stratum].traffic < SPLIT_TRAFFIC_BYTES)
        return;
    strata->is_split[stratum] = true;
    strata->countdowns[stratum] = 0;
}

size_t strata_refine(const struct strata *strata, size_t stratum) {
    if (!strata->is_split[stratum]) return stratum;
    host_place_finder *find_place = *ledger_host->place_finder;
    return STRATA_OF_CALLS + slot_of_key(find_place() * STRATA_OF_CALLS + stratum, STRATA_PLACE_BITS);
}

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
