#include "code/unwind/libunwind_step.h"

#include "code/unwind/cfi_copy.h"
#include "code/unwind/intern.h"

#include <libunwind.h>

// The only way to make libunwind parse an FDE. It is exported for remote unwinders, but is in no header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table, unw_proc_info_t *result,
                        int needs_unwind_info, void *argument);

_Static_assert((int)UNW_REG_IP == ARCH_REGISTER_PC && (int)UNW_REG_SP == ARCH_REGISTER_SP,
               "libunwind numbers the registers as samples do");

// libunwind reads expressions and their operands byte by byte. A signal frame takes about 100 reads.
enum { MAX_READS_PER_STEP = 1024 };

struct cfi_bytes {
    const uint8_t *bytes;
    size_t size;
};

struct libunwind_row {
    unw_addr_space_t space;
    struct cfi_bytes cfi;
    uint64_t state[]; // Opaque, from unw_reg_states_iterate.
};

// What the accessors show to libunwind.
struct view {
    struct cfi_bytes cfi;
    struct machine *machine;
    size_t reads_left;
    // While this is set, a saved register is not loaded: the accessors return its address and set
    // `gave_address`. So one that was not copied stops the walk only if it is needed.
    bool is_locating, gave_address;
};

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int writes,
                         void *argument) {
    (void)space;
    struct view *view = argument;
    if (writes) return -UNW_EINVAL;
    if (view->is_locating) {
        view->gave_address = true;
        *word = address;
        return 0;
    }
    if (!view->reads_left) return -UNW_EINVAL;
    view->reads_left--;
    uint64_t offset = address - CFI_COPY_ADDRESS;
    if (offset > view->cfi.size - sizeof *word)
        return machine_read(view->machine, address, word) ? 0 : -UNW_EINVAL;
    memcpy(word, view->cfi.bytes + offset, sizeof *word);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
                           void *argument) {
    (void)space;
    struct view *view = argument;
    if (writes || (unsigned)number >= ARCH_REGISTER_COUNT) return -UNW_EBADREG;
    if (!view->is_locating) return machine_get(view->machine, (unsigned)number, value) ? 0 : -UNW_EBADREG;
    view->gave_address = view->machine->saved >> number & 1;
    *value = view->machine->registers[number];
    return 0;
}

static int find_function(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *result,
                         int needs_unwind_info, void *view) {
    unw_dyn_info_t table = {
        .start_ip = CFI_COPY_ADDRESS,
        .end_ip = UINT64_MAX,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = CFI_COPY_ADDRESS, .table_len = 1, .table_data = CFI_COPY_ADDRESS}};
    return search_unwind_table(space, pc, &table, result, needs_unwind_info, view);
}

static int find_dynamic_tables(unw_addr_space_t space, unw_word_t *address, void *view) {
    (void)space, (void)address, (void)view;
    return -UNW_ENOINFO;
}

struct row_search {
    struct libunwind_cache *cache;
    struct cfi_bytes cfi;
    uint64_t pc;
    const struct libunwind_row *found;
};

static int keep_if_wanted(void *argument, void *state, size_t size, unw_word_t start, unw_word_t end) {
    struct row_search *search = argument;
    if (search->pc < start || search->pc >= end) return 0;
    struct libunwind_row *row = memory_zeroed(1, sizeof *row + size);
    row->space = search->cache->space;
    row->cfi = search->cfi;
    memcpy(row->state, state, size);
    search->found = intern(&search->cache->interned, row, sizeof *row + size);
    free(row);
    return -UNW_ESTOPUNWIND;
}

// `offset` is from the start of the function.
static const struct libunwind_row *parse_row(struct libunwind_cache *cache, const cfi_copy *copy,
                                             uint64_t offset) {
    struct cfi_bytes cfi = {intern(&cache->interned, copy->items, copy->count), copy->count};
    struct row_search search = {.cache = cache, .cfi = cfi, .pc = CFI_COPY_ADDRESS + offset};
    struct machine machine = {.snapshot = &(struct snapshot){0}, .registers[ARCH_REGISTER_PC] = search.pc};
    struct view view = {.cfi = cfi, .machine = &machine, .reads_left = SIZE_MAX};
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, cache->space, &view) == 0)
        unw_reg_states_iterate(&cursor, keep_if_wanted, &search);
    return search.found;
}

const struct libunwind_row *libunwind_find_row(struct libunwind_cache *cache, const struct frame_entry *entry,
                                               uint64_t address) {
    static unw_accessors_t accessors = {.find_proc_info = find_function,
                                        .get_dyn_info_list_addr = find_dynamic_tables,
                                        .access_mem = access_memory,
                                        .access_reg = access_register};
    if (!cache->space) cache->space = unw_create_addr_space(&accessors, 0);
    // The search table has 32-bit offsets.
    if (!cache->space || entry->end - entry->start > INT32_MAX) return NULL;
    cfi_copy copy = {0};
    cfi_copy_write(&copy, entry);
    const struct libunwind_row *row = parse_row(cache, &copy, address - entry->start);
    VECTOR_FREE(&copy);
    return row;
}

void libunwind_cache_free(struct libunwind_cache *cache) {
    if (cache->space) unw_destroy_addr_space(cache->space);
    intern_free(&cache->interned);
}

// A register that the row calls undefined counts as saved at address zero, which no copy of a stack holds.
static void locate_register(unw_cursor_t *cursor, struct view *view, unsigned number,
                            struct machine *caller) {
    unw_word_t value;
    view->gave_address = false;
    bool is_defined = unw_get_reg(cursor, (int)number, &value) == 0;
    machine_set(caller, number, is_defined ? value : 0, !is_defined || view->gave_address);
}

bool libunwind_step(const struct libunwind_row *row, struct machine *machine, bool is_stack_pointer_saved) {
    struct view view = {.cfi = row->cfi, .machine = machine, .reads_left = MAX_READS_PER_STEP};
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, row->space, &view) < 0 ||
        unw_apply_reg_state(&cursor, (void *)row->state) <= 0)
        return false;

    struct machine caller = *machine;
    view.is_locating = true;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        locate_register(&cursor, &view, number, &caller);

    // As the stack pointer, unw_get_reg gives the CFA, even where the row has a rule of its own for it.
    unw_save_loc_t location;
    if (unw_get_save_loc(&cursor, UNW_REG_SP, &location) == 0 && location.type == UNW_SLT_MEMORY)
        machine_set(&caller, ARCH_REGISTER_SP, location.u.addr, is_stack_pointer_saved);
    *machine = caller;
    return true;
}
