#include "query/namesakes.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vector.h"
#include "code/symbols/names.h"
#include "domain/folding.h"
#include "query/short_name.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define HINT_FORMAT "%s [%s]"
#define NUMBER_FORMAT "~%zu"

enum {
    HINT_FRAME_COLUMNS = 3,
    MIN_HINT_COLUMNS = 5,
    MIN_NAME_COLUMNS = 4,
    MAX_PARTS = 3,
    MAX_NEIGHBOURS = 1000,
    BRIEF_COLUMNS = 120,
};

struct range {
    size_t first, end;
};

struct entry {
    char *name;        // Without the suffix of a clone, which is the same function.
    size_t length;     // Up to its tag.
    const char *typed; // Into `name`, after the return type.
    char *bare, *own;
    struct range siblings; // Those of the same bare name.
    struct range family;   // Those whose bare names differ at most in their scopes.
    size_t shared;         // How many bytes of `typed` the entry before has too.

    // Made when they are needed.
    char *forms[SHORT_NAME_FORMS];
    string_list parts; // What tells it from its siblings, the finest difference first.
    bool has_parts;
};

struct given_name {
    const char *name;
    size_t length;
};

struct namesakes {
    VECTOR(struct given_name) given; // Until the first question.
    VECTOR(struct entry) entries;
    struct map by_name;      // To an index plus one.
    struct map uses;         // How many entries a short name stands for: by form, or by family and width.
    struct map counted_cuts; // By family and width.
};

struct namesakes *namesakes_create(void) {
    return memory_zeroed(1, sizeof(struct namesakes));
}

void namesakes_free(struct namesakes *namesakes) {
    if (!namesakes) return;
    VECTOR_EACH (entry, &namesakes->entries) {
        free(entry->name);
        free(entry->bare);
        free(entry->own);
        for (int form = 0; form < SHORT_NAME_FORMS; form++) free(entry->forms[form]);
        string_list_free(&entry->parts);
    }
    VECTOR_FREE(&namesakes->given);
    VECTOR_FREE(&namesakes->entries);
    map_free(&namesakes->by_name);
    map_free(&namesakes->uses);
    map_free(&namesakes->counted_cuts);
    free(namesakes);
}

void namesakes_add(struct namesakes *namesakes, const char *name, size_t length) {
    VECTOR_PUSH(&namesakes->given, {name, length});
}

static void add_entry(struct namesakes *namesakes, struct given_name given) {
    char *untagged = memory_format("%.*s", (int)given.length, given.name),
         *core = symbol_without_clone(untagged);
    struct entry entry = {.name = memory_format("%s%s", core, given.name + given.length),
                          .length = strlen(core)};
    struct map_key key = map_key_of_string(0, entry.name);
    if (map_get(&namesakes->by_name, key)) {
        free(entry.name);
    } else {
        map_put(&namesakes->by_name, key, true);
        entry.typed = entry.name + (short_name_after_return_type(core) - core);
        entry.bare = short_name_bare(core);
        char *first = memory_copy_string(entry.bare), *second = strstr(first, FOLDED_SEPARATOR);
        if (second) *second = '\0';
        entry.own = memory_copy_string(short_name_unqualified(first));
        free(first);
        VECTOR_PUSH(&namesakes->entries, entry);
    }
    free(core);
    free(untagged);
}

static int compare_entries(const void *left_item, const void *right_item) {
    const struct entry *left = left_item, *right = right_item;
    int order = strcmp(left->own, right->own);
    if (!order) order = strcmp(left->bare, right->bare);
    if (!order) order = strcmp(left->typed, right->typed);
    return order ? order : strcmp(left->name, right->name);
}

static void arrange(struct namesakes *namesakes) {
    VECTOR_EACH (given, &namesakes->given) add_entry(namesakes, *given);
    VECTOR_FREE(&namesakes->given);
    struct entry *entries = namesakes->entries.items;
    size_t count = namesakes->entries.count;
    if (!entries) return;
    qsort(entries, count, sizeof *entries, compare_entries);
    struct range family = {0}, siblings = {0};
    for (size_t index = 0; index < count; index++) {
        struct entry *entry = &entries[index];
        if (index == family.end) family.first = index;
        if (index == siblings.end) siblings.first = index;
        while (family.end < count && strcmp(entries[family.end].own, entry->own) == 0) family.end++;
        while (siblings.end < count && strcmp(entries[siblings.end].bare, entry->bare) == 0) siblings.end++;
        entry->family = family;
        entry->siblings = siblings;
        while (index > siblings.first && entry->typed[entry->shared] &&
               entry->typed[entry->shared] == entry[-1].typed[entry->shared])
            entry->shared++;
        map_put(&namesakes->by_name, map_key_of_string(0, entry->name), index + 1);
    }
}

static struct entry *find(struct namesakes *namesakes, const char *name) {
    if (!namesakes) return NULL;
    if (namesakes->given.count) arrange(namesakes);
    size_t number = map_get(&namesakes->by_name, map_key_of_string(0, name));
    if (!number) {
        char *whole = symbol_without_clone(name);
        number = map_get(&namesakes->by_name, map_key_of_string(0, whole));
        free(whole);
    }
    return number ? &namesakes->entries.items[number - 1] : NULL;
}

static void count_use(struct namesakes *namesakes, uint64_t scope, const char *text) {
    struct map_key key = map_key_of_string(scope, text);
    map_put(&namesakes->uses, key, map_get(&namesakes->uses, key) + 1);
}

static bool is_distinct(const struct namesakes *namesakes, uint64_t scope, const char *text) {
    return map_get(&namesakes->uses, map_key_of_string(scope, text)) == 1;
}

static void make_forms(struct namesakes *namesakes, struct range siblings) {
    for (size_t index = siblings.first; index < siblings.end; index++) {
        struct entry *entry = &namesakes->entries.items[index];
        char *core = memory_format("%.*s", (int)entry->length, entry->name);
        for (int form = 0; form < SHORT_NAME_FORMS; form++) {
            char *shorter = short_name_form(core, form);
            entry->forms[form] = memory_format("%s%s", shorter, entry->name + entry->length);
            count_use(namesakes, (uint64_t)form, entry->forms[form]);
            free(shorter);
        }
        free(core);
    }
}

// Siblings are sorted, so one that lies further away parts from the entry no later than a nearer one.
static void find_parts(const struct namesakes *namesakes, struct entry *entry) {
    const struct entry *entries = namesakes->entries.items;
    size_t low = (size_t)(entry - entries), high = low + 1, last = SIZE_MAX;
    size_t first = low - MIN(low - entry->siblings.first, MAX_NEIGHBOURS);
    size_t end = MIN(entry->siblings.end, high + MAX_NEIGHBOURS);
    while (entry->parts.count < MAX_PARTS) {
        while (low > first && entries[low].shared >= last) low--;
        while (high < end && entries[high].shared >= last) high++;
        if (low == first && high == end) break;
        last = MAX(low > first ? entries[low].shared : 0, high < end ? entries[high].shared : 0);
        char *part = short_name_part_at(entry->typed, last);
        bool is_new = *part;
        VECTOR_EACH (known, &entry->parts) is_new = is_new && !strstr(*known, part);
        if (is_new)
            VECTOR_PUSH(&entry->parts, part);
        else
            free(part);
    }
    entry->has_parts = true;
}

// As many of the finest parts as fit, in the order of the name.
static char *hint_of(const struct entry *entry, size_t max_columns) {
    char *hint = short_name_cut(entry->parts.items[0], max_columns);
    for (size_t index = 1; index < entry->parts.count; index++) {
        char *part = text_escape(entry->parts.items[index]), *longer = memory_format("%s, %s", part, hint);
        free(part);
        bool fits = text_width(longer) <= max_columns;
        free(fits ? hint : longer);
        if (!fits) break;
        hint = longer;
    }
    return hint;
}

static char *cut(const struct namesakes *namesakes, struct entry *entry, size_t max_columns) {
    if (!entry->has_parts) find_parts(namesakes, entry);
    if (!entry->parts.count || max_columns < MIN_NAME_COLUMNS + HINT_FRAME_COLUMNS + MIN_HINT_COLUMNS)
        return short_name_cut(entry->bare, max_columns);
    size_t room = max_columns - HINT_FRAME_COLUMNS, spare = room - MIN(room, text_width(entry->bare));
    spare = MAX(spare, MIN(room - MIN(room, text_width(entry->own)), room * 3 / 5));
    char *hint = hint_of(entry, MAX(MAX(spare, room * 2 / 5), MIN_HINT_COLUMNS));
    char *name = short_name_cut(entry->bare, room - text_width(hint));
    char *both = memory_format(HINT_FORMAT, name, hint);
    free(name);
    free(hint);
    return both;
}

static char *cut_distinctly(struct namesakes *namesakes, struct entry *entry, size_t max_columns) {
    struct entry *entries = namesakes->entries.items;
    uint64_t scope = (uint64_t)entry->family.end << 32 | max_columns;
    if (!map_get(&namesakes->counted_cuts, MAP_KEY(scope, 0))) {
        map_put(&namesakes->counted_cuts, MAP_KEY(scope, 0), true);
        for (size_t index = entry->family.first; index < entry->family.end; index++) {
            char *text = cut(namesakes, &entries[index], max_columns);
            count_use(namesakes, scope, text);
            free(text);
        }
    }
    char *text = cut(namesakes, entry, max_columns);
    char *number = memory_format(NUMBER_FORMAT, (size_t)(entry - entries) - entry->family.first + 1);
    if (!is_distinct(namesakes, scope, text) && strlen(number) + MIN_NAME_COLUMNS <= max_columns) {
        free(text);
        char *shorter = cut(namesakes, entry, max_columns - strlen(number));
        text = memory_format("%s%s", shorter, number);
        free(shorter);
    }
    free(number);
    return text;
}

static char *fit(struct namesakes *namesakes, struct entry *entry, size_t max_columns) {
    if (text_width(entry->name) <= max_columns) return text_escape(entry->name);
    if (!entry->forms[0]) make_forms(namesakes, entry->siblings);
    for (int form = 0; form < SHORT_NAME_FORMS; form++)
        if (text_width(entry->forms[form]) <= max_columns &&
            is_distinct(namesakes, (uint64_t)form, entry->forms[form]))
            return text_escape(entry->forms[form]);
    return cut_distinctly(namesakes, entry, max_columns);
}

// "name (file:line)", as views by line have it. NULL for other text, or where the place leaves no room.
static char *fit_with_place(struct namesakes *namesakes, const char *label, size_t max_columns) {
    const char *place = strrchr(label, '(');
    if (!place || place == label || *--place != ' ' || text_width(place) > max_columns / 2) return NULL;
    char *name = memory_format("%.*s", (int)(place - label), label);
    struct entry *entry = find(namesakes, name);
    free(name);
    if (!entry) return NULL;
    char *fitted = fit(namesakes, entry, max_columns - text_width(place)), *escaped = text_escape(place);
    char *both = memory_format("%s%s", fitted, escaped);
    free(escaped);
    free(fitted);
    return both;
}

char *namesakes_fit(struct namesakes *namesakes, const char *name, size_t max_columns) {
    if (text_width(name) <= max_columns) return text_escape(name);
    struct entry *entry = find(namesakes, name);
    char *fitted = entry ? fit(namesakes, entry, max_columns) : fit_with_place(namesakes, name, max_columns);
    return fitted ? fitted : short_name_fit(name, max_columns);
}

char *namesakes_brief(struct namesakes *namesakes, const char *name) {
    struct entry *entry = find(namesakes, name);
    if (!entry) return short_name_bare(name);
    if (entry->siblings.end - entry->siblings.first == 1) return memory_copy_string(entry->bare);
    return cut_distinctly(namesakes, entry, BRIEF_COLUMNS);
}
