#include "runtimes/python/guest/dicts.h"

#include "common/arch/cpu.h"
#include "common/bare/bytes.h"
#include "runtimes/python/guest/objects.h"

enum {
    WORD = sizeof(uintptr_t),
    MAX_PROBES = 48,
    MAX_KEY = 16,
    PERTURB_SHIFT = 5,
    EMPTY = -1, // In the index. Other negative numbers are entries that were deleted.
};

// A copy costs much the same up to this size, and most of what is read next lies right behind the last.
struct window {
    const struct python *python;
    const struct target_memory *memory;
    uintptr_t start, end;
    uint64_t words[128];
};

struct key {
    uint64_t hash;
    const char *text; // NULL for a number.
};

// A dictionary's keys: an index by hash, and the entries in their order.
struct table {
    uintptr_t index, entries;
    uint64_t mask;
    size_t index_width;
    size_t entry_words; // Two for a key and its value; three where the key's hash comes before them.
};

static void start(struct window *window, const struct python *python, const struct target_memory *memory) {
    window->python = python;
    window->memory = memory;
    window->start = window->end = 0;
}

// Sign-extended. `size` is a power of two up to a word. Zero where it is unreadable.
static int64_t number_at(struct window *window, uintptr_t address, size_t size) {
    if (address % size || address < ARCH_PAGE_BYTES) return 0;
    if (address < window->start || address >= window->end) {
        uintptr_t first = address / WORD * WORD;
        size_t rest = ARCH_PAGE_BYTES - first % ARCH_PAGE_BYTES;
        size_t count = rest < sizeof window->words ? rest : sizeof window->words;
        window->start = window->end = 0;
        if (window->memory->copy(window->memory, window->words, first, count) != TARGET_OK) return 0;
        window->start = first;
        window->end = first + count;
    }
    size_t offset = address - window->start;
    unsigned unused = 8 * (unsigned)(WORD - size);
    return (int64_t)(window->words[offset / WORD] >> 8 * (offset % WORD) << unused) >> unused;
}

static uintptr_t word_at(struct window *window, uintptr_t address) {
    return (uintptr_t)number_at(window, address, WORD);
}

static bool has_type(struct window *window, uintptr_t object, enum python_type type) {
    return word_at(window, object + window->python->layout.object.type) == window->python->types[type];
}

static struct wire_python_text copy_text(struct window *window, uintptr_t string, uint8_t *to, size_t room) {
    const struct python_layout *layout = &window->python->layout;
    if (!has_type(window, string, PYTHON_STRING)) return (struct wire_python_text){0};
    size_t length = word_at(window, string + layout->object.size);
    struct python_characters characters = python_characters_of(
        layout, (uint32_t)number_at(window, string + layout->string.state, sizeof(uint32_t)));
    if (!characters.width) return (struct wire_python_text){0};
    if (length > room / characters.width) length = room / characters.width;
    for (size_t index = 0; index < length * characters.width; index++)
        to[index] = (uint8_t)number_at(window, string + characters.offset + index, 1);
    return (struct wire_python_text){(uint16_t)length, characters.width};
}

static bool is_text(struct window *window, uintptr_t string, const char *text) {
    char found[MAX_KEY + 1];
    struct wire_python_text shape = copy_text(window, string, (uint8_t *)found, MAX_KEY);
    found[shape.length] = '\0';
    return shape.width == 1 && text_equal(found, text);
}

static struct table table_at(struct window *window, uintptr_t keys) {
    struct table table = {.entry_words = 3};
    uint64_t size = 0;
    if (window->python->layout.minor <= 10) {
        size = word_at(window, keys + PYTHON_KEYS_SIZE);
        table.index = keys + PYTHON_OLD_KEYS_INDEX;
    } else {
        size = 1ULL << (number_at(window, keys + PYTHON_KEYS_SIZE, 1) & 31);
        table.index = keys + PYTHON_KEYS_INDEX;
        if (number_at(window, keys + PYTHON_KEYS_KIND, 1)) table.entry_words = 2;
    }
    table.mask = size - 1;
    table.index_width = size <= 1 << 7 ? 1 : size <= 1 << 15 ? 2 : 4;
    table.entries = table.index + size * table.index_width;
    return table;
}

// Probes as CPython does. Returns the number of the key's entry, or EMPTY.
static int64_t find(struct window *window, const struct table *table, struct key key) {
    uint64_t slot = key.hash, perturb = key.hash;
    for (int probe = 0; probe < MAX_PROBES; probe++) {
        slot &= table->mask;
        int64_t number = number_at(window, table->index + slot * table->index_width, table->index_width);
        if (number == EMPTY || !window->end) break;
        uintptr_t entry = table->entries + (uintptr_t)number * table->entry_words * WORD;
        bool has_hash = table->entry_words == 3;
        if (number >= 0 && (has_hash ? word_at(window, entry) == key.hash
                                     : key.text && is_text(window, word_at(window, entry), key.text)))
            return number;
        perturb >>= PERTURB_SHIFT;
        slot = 5 * slot + perturb + 1;
    }
    return EMPTY;
}

// Objects of one class share their keys, and then each has its own `values`. Otherwise that is zero.
static uintptr_t look_up(struct window *window, uintptr_t keys, uintptr_t values, struct key key) {
    struct table table = table_at(window, keys);
    int64_t number = find(window, &table, key);
    if (number == EMPTY) return 0;
    if (!values)
        return word_at(window, table.entries + (((uintptr_t)number + 1) * table.entry_words - 1) * WORD);
    if (window->python->layout.minor >= 13) values += PYTHON_VALUES_ITEMS;
    return word_at(window, values + (uintptr_t)number * WORD);
}

static uintptr_t look_up_in_dict(struct window *window, uintptr_t dict, struct key key) {
    const struct python_layout *layout = &window->python->layout;
    if (!has_type(window, dict, PYTHON_DICT)) return 0;
    uintptr_t keys = word_at(window, dict + layout->dict.keys);
    return look_up(window, keys, word_at(window, dict + layout->dict.values), key);
}

static struct key key_of(const struct python *python, const char *text) {
    return (struct key){(uint64_t)python->hash_definition()->hash(text, (int64_t)text_length(text)), text};
}

uintptr_t python_dict_by_text(const struct python *python, const struct target_memory *memory, uintptr_t dict,
                              const char *key) {
    struct window window;
    start(&window, python, memory);
    return look_up_in_dict(&window, dict, key_of(python, key));
}

uintptr_t python_dict_by_number(const struct python *python, const struct target_memory *memory,
                                uintptr_t dict, uint64_t key) {
    struct window window;
    start(&window, python, memory);
    return look_up_in_dict(&window, dict, (struct key){key, NULL});
}

// From 3.11 an object has only values until its dictionary is asked for. Sets one of the two.
static void find_managed(struct window *window, uintptr_t object, uintptr_t flags, uintptr_t *dict,
                         uintptr_t *values) {
    const struct python_layout *layout = &window->python->layout;
    *dict = word_at(
        window, object - (layout->is_free_threaded ? PYTHON_FREE_THREADED_DICT_BEFORE : PYTHON_DICT_BEFORE));
    if (layout->minor == 11 && !*dict) *values = word_at(window, object - PYTHON_DICT_BEFORE - WORD);
    if (layout->minor == 12 && *dict & 1) *values = *dict + 1;
    if (layout->minor >= 13 && !*dict && flags & PYTHON_TYPE_INLINE_VALUES)
        *values = object +
                  word_at(window, word_at(window, object + layout->object.type) + layout->type.instance_size);
}

uintptr_t python_attribute(const struct python *python, const struct target_memory *memory, uintptr_t object,
                           const char *name) {
    const struct python_layout *layout = &python->layout;
    struct window window;
    start(&window, python, memory);
    uintptr_t type = word_at(&window, object + layout->object.type);
    uintptr_t flags = word_at(&window, type + layout->type.flags), dict = 0, values = 0;
    uintptr_t dict_offset = word_at(&window, type + layout->type.dict_offset);
    uintptr_t shared_keys = word_at(&window, type + layout->type.shared_keys);
    if (layout->minor >= 11 && flags & PYTHON_TYPE_MANAGED_DICT)
        find_managed(&window, object, flags, &dict, &values);
    else
        dict = word_at(&window, object + dict_offset);
    struct key key = key_of(python, name);
    return values ? look_up(&window, shared_keys, values, key) : look_up_in_dict(&window, dict, key);
}

struct wire_python_text python_copy_text(const struct python *python, const struct target_memory *memory,
                                         uintptr_t string, void *to, size_t room) {
    struct window window;
    start(&window, python, memory);
    return copy_text(&window, string, to, room);
}
