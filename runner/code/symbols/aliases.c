#include "code/symbols/aliases.h"

#include "base/memory.h"
#include "code/image/elf_section.h"
#include "code/symbols/names.h"
#include "domain/folding.h"

#include <string.h>

enum { MAX_SHOWN_NAMES = 4, MAX_SHOWN_BYTES = 400 };

struct candidate {
    const struct symbol *symbol;
    char *name;
    bool is_mangled;
};

typedef VECTOR(struct candidate) candidate_list;

// Unlike GNU ld, lld and mold put read-only data in front of the code. That shows in a stripped file too.
void aliases_note_linker(struct symbol_table *table, Elf *elf) {
    GElf_Shdr code, header;
    table->is_of_gold |= elf_section_find(elf, ".note.gnu.gold-version", &header) != NULL;
    bool has_data_first =
        elf_section_find(elf, ".text", &code) &&
        (elf_section_find(elf, ".eh_frame", &header) || elf_section_find(elf, ".rodata", &header)) &&
        header.sh_addr < code.sh_addr;
    table->folds_exported |= table->is_of_gold || has_data_first;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// As C libraries and compilers name their internals and synonyms. Cython's names stand for a programmer's
// functions.
static bool is_reserved(const struct candidate *candidate) {
    static const char *const old_names[] = {"bcmp", "cfree", "gsignal", "index", "rindex"};
    const char *name = candidate->name;
    for (size_t index = 0; index < COUNT_OF(old_names); index++)
        if (strcmp(name, old_names[index]) == 0) return true;
    if (candidate->symbol->is_indirect) return true;
    return !candidate->is_mangled && (starts_with(name, "__") || starts_with(name, "_IO_")) &&
           !starts_with(name, "__pyx_");
}

// Such as _exit for exit, or a hidden gomp_ialias_omp_get_level for the exported omp_get_level.
static bool is_decorated(const struct symbol_table *table, const struct candidate *candidate,
                         const struct candidate *first) {
    if (candidate == first || candidate->is_mangled) return false;
    if (strcasecmp(candidate->name + strspn(candidate->name, "_"), first->name + strspn(first->name, "_")) ==
        0)
        return true;
    return !table->folds_exported && candidate->symbol->local && !first->symbol->local &&
           strstr(candidate->name, first->name);
}

static void add_candidate(candidate_list *candidates, struct map *seen, const struct symbol *symbol) {
    char *name = symbol_source_name(symbol->name), *demangled = symbol_demangle(symbol->name);
    struct map_key key = map_key_of_string(0, name);
    if (map_get(seen, key) && !symbol->is_folded)
        free(name);
    else
        VECTOR_PUSH(candidates, {symbol, name, demangled || starts_with(symbol->name, "_Z")});
    map_put(seen, key, true);
    free(demangled);
}

static size_t first_alias(const struct symbol_table *table, const struct symbol *symbol) {
    return VECTOR_COUNT_LEADING(alias, &table->aliases, alias->start < symbol->start);
}

static bool is_alias_of(const struct symbol_table *table, size_t index, const struct symbol *symbol) {
    return index < table->aliases.count && table->aliases.items[index].start == symbol->start;
}

// One for each name in the source, the best first.
static candidate_list list_candidates(const struct symbol_table *table, const struct symbol *symbol) {
    candidate_list candidates = {0};
    struct map seen = {0};
    add_candidate(&candidates, &seen, symbol);
    for (size_t index = first_alias(table, symbol); is_alias_of(table, index, symbol); index++)
        add_candidate(&candidates, &seen, &table->aliases.items[index]);
    map_free(&seen);
    return candidates;
}

// Symbols do not say which they are, so this goes by what could have folded them, and by how libraries name
// their aliases. gcc itself folds no exported function onto another, but for C++'s members.
static string_list choose_functions(const struct symbol_table *table, const candidate_list *candidates) {
    bool has_reserved = false, has_exported = false;
    VECTOR_EACH (candidate, candidates) has_reserved |= is_reserved(candidate);
    string_list names = {0};
    struct map seen = {0};
    VECTOR_EACH (candidate, candidates) {
        const struct symbol *symbol = candidate->symbol;
        bool is_exported =
            !symbol->local && (!candidate->is_mangled || starts_with(candidate->name, "operator "));
        bool is_alias = is_reserved(candidate) || is_decorated(table, candidate, candidates->items) ||
                        (has_reserved && !candidate->is_mangled && (symbol->weak || names.count)) ||
                        (is_exported && has_exported && !table->folds_exported);
        // The code keeps a name of its own, whatever else is folded into it.
        if (candidate == candidates->items && !is_reserved(candidate)) is_alias = false;
        struct map_key key = map_key_of_string(0, candidate->name);
        if ((is_alias && !symbol->is_folded) || map_get(&seen, key)) continue;
        map_put(&seen, key, true);
        has_exported |= is_exported;
        VECTOR_PUSH(&names, memory_copy_string(candidate->name));
    }
    map_free(&seen);
    return names;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// Sorted, so that the name does not depend on which function a build has kept.
static struct folding describe(string_list *names) {
    VECTOR_SORT(names, compare_names);
    struct memory_stream name, aliases;
    memory_stream_open(&name);
    memory_stream_open(&aliases);
    size_t most = names->count > MAX_SHOWN_NAMES ? MAX_SHOWN_NAMES - 1 : MAX_SHOWN_NAMES, shown = 0;
    for (size_t bytes = 0; shown < names->count && shown < most && (shown < 2 || bytes < MAX_SHOWN_BYTES);
         shown++) {
        fprintf(name.file, "%s%s", shown ? FOLDED_SEPARATOR : "", names->items[shown]);
        bytes += strlen(names->items[shown]);
    }
    if (shown < names->count) fprintf(name.file, FOLDED_SEPARATOR "%c%zu", FOLDED_MORE, names->count - shown);
    VECTOR_EACH (each, names) fprintf(aliases.file, "%s%s", each > names->items ? "\n" : "", *each);
    return (struct folding){memory_stream_close(&name), memory_stream_close(&aliases)};
}

string_list aliases_list_functions(const struct symbol_table *table, const struct symbol *symbol) {
    candidate_list candidates = list_candidates(table, symbol);
    string_list names = choose_functions(table, &candidates);
    if (!names.count) VECTOR_PUSH(&names, symbol_source_name(symbol->name));
    VECTOR_EACH (candidate, &candidates) free(candidate->name);
    VECTOR_FREE(&candidates);
    return names;
}

void aliases_set_functions(struct symbol_table *table, const struct symbol *symbol, string_list *names) {
    if (map_get_pointer(&table->foldings, MAP_KEY(symbol->start, 0))) return;
    struct folding folding = names->count > 1 ? describe(names) : (struct folding){0};
    map_put_pointer(&table->foldings, MAP_KEY(symbol->start, 0), memory_copy(&folding, sizeof folding));
}

const struct folding *aliases_find_folding(struct symbol_table *table, const struct symbol *symbol) {
    struct map_key key = MAP_KEY(symbol->start, 0);
    if (!map_get_pointer(&table->foldings, key) && is_alias_of(table, first_alias(table, symbol), symbol)) {
        string_list names = aliases_list_functions(table, symbol);
        aliases_set_functions(table, symbol, &names);
        string_list_free(&names);
    }
    const struct folding *folding = map_get_pointer(&table->foldings, key);
    return folding && folding->name ? folding : NULL;
}
