#include "code/symbols/table.h"

#include "base/memory.h"
#include "code/symbols/names.h"

#include <string.h>

// By address; among aliases, the name that a programmer would have written comes first.
static int compare_symbols(const void *left_item, const void *right_item) {
    const struct symbol *left = left_item, *right = right_item;
    int order = COMPARE(left->start, right->start);
    if (!order) order = COMPARE(right->sized, left->sized);
    if (!order) order = COMPARE(right->is_plt_stub, left->is_plt_stub);
    if (!order) order = COMPARE(left->local, right->local);
    if (!order) order = COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
    if (!order) order = COMPARE(strcspn(left->name, "@"), strcspn(right->name, "@"));
    return order ? order : strcmp(left->name, right->name);
}

void symbol_table_arrange(struct symbol_table *table) {
    VECTOR_SORT(&table->symbols, compare_symbols);
    struct symbol *symbols = table->symbols.items;
    size_t total = table->symbols.count;
    table->symbols.count = 0;
    for (size_t i = 0; i < total; i++) {
        struct symbol symbol = symbols[i], *next = symbols + table->symbols.count;
        struct symbol *outer = next > symbols ? next - 1 : NULL;
        if (outer && outer->start == symbol.start) {
            if (symbol.sized && symbol.end == outer->end && !outer->is_plt_stub &&
                strcmp(symbol.name, outer->name) != 0)
                VECTOR_PUSH(&table->aliases, symbol);
            if (symbol.sized == outer->sized && symbol.end > outer->end) outer->end = symbol.end;
            continue;
        }
        if (outer && !outer->sized && outer->end > symbol.start) outer->end = symbol.start;
        while (outer && outer->end <= symbol.start) outer = outer->outer ? outer - outer->outer : NULL;
        if (outer && !symbol.sized) continue;
        symbol.outer = outer ? (uint32_t)(next - outer) : 0;
        symbols[table->symbols.count++] = symbol;
    }
    VECTOR_SORT(&table->aliases, compare_symbols);
}

void symbol_table_free(struct symbol_table *table) {
    VECTOR_EACH (symbol, &table->symbols) free(symbol->shown_name);
    VECTOR_FREE(&table->symbols);
    VECTOR_FREE(&table->aliases);
    MAP_EACH (entry, &table->foldings) {
        struct folding *folding = entry->pointer;
        free(folding->name);
        free(folding->aliases);
        free(folding);
    }
    map_free(&table->foldings);
    debug_file_close(&table->separate);
    elf_end(table->unpacked);
    free(table->unpacked_bytes);
}

char *symbol_name(struct symbol *symbol) {
    if (symbol->shown_name) return symbol->shown_name;
    char *name = symbol_shown_name(symbol->name);
    symbol->shown_name = memory_format("%s%s", name, symbol->is_plt_stub ? "@plt" : "");
    free(name);
    return symbol->shown_name;
}

struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    size_t started = VECTOR_COUNT_LEADING(item, &table->symbols, item->start <= address);
    struct symbol *symbol = started ? &table->symbols.items[started - 1] : NULL;
    while (symbol && symbol->end <= address) symbol = symbol->outer ? symbol - symbol->outer : NULL;
    return symbol;
}
