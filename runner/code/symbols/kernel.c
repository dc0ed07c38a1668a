#include "code/symbols/kernel.h"

#include <stdio.h>
#include <string.h>

enum { MAX_FUNCTION_BYTES = 64 << 10 }; // The list has no sizes.

void kernel_symbols_free(struct kernel_symbols *table) {
    VECTOR_FREE(&table->symbols);
    VECTOR_FREE(&table->names);
}

static void add_text(struct kernel_symbols *table, const char *text, size_t length) {
    VECTOR_RESERVE(&table->names, table->names.count + length + 1);
    memcpy(table->names.items + table->names.count, text, length);
    table->names.count += length;
}

// The linker's marks, such as _stext and __irqentry_text_start, share their address with a function.
static bool is_mark(const char *name) {
    return *name == '_' && (strstr(name, "_text_") || strstr(name, "_start") || strcmp(name, "_text") == 0 ||
                            strcmp(name + 2, "text") == 0 || strcmp(name + 2, "inittext") == 0);
}

// A line is "ADDRESS TYPE NAME", with a tab and "[MODULE]" for a module's. A suffix such as ".isra.0" is cut.
static void add_line(struct kernel_symbols *table, const char *line) {
    char *rest;
    uint64_t start = strtoull(line, &rest, 16);
    if (!start || strlen(rest) <= strlen(" T ")) return;
    bool is_code = strchr("tTwW", rest[1]);
    const char *name = rest + strlen(" T "), *module = strchr(name, '\t');
    VECTOR_PUSH(&table->symbols, {start, (uint32_t)table->names.count, is_code});
    if (is_code) add_text(table, name, 1 + strcspn(name + 1, ".\t\n"));
    if (is_code && module) {
        add_text(table, " ", 1);
        add_text(table, module + 1, strcspn(module + 1, "\n"));
    }
    VECTOR_PUSH(&table->names, '\0');
}

static int by_start(const void *left, const void *right) {
    const struct kernel_symbol *one = left, *other = right;
    return one->start != other->start ? COMPARE(one->start, other->start) : COMPARE(one->name, other->name);
}

void kernel_symbols_read_file(struct kernel_symbols *table, const char *path) {
    table->symbols.count = table->names.count = 0;
    FILE *file = fopen(path, "re");
    if (!file) return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) add_line(table, line);
    free(line);
    fclose(file);
    VECTOR_SORT(&table->symbols, by_start);
}

void kernel_symbols_read(struct kernel_symbols *table) { kernel_symbols_read_file(table, "/proc/kallsyms"); }

const char *kernel_symbols_find(const struct kernel_symbols *table, uint64_t address, uint64_t *start) {
    size_t count = VECTOR_COUNT_LEADING(symbol, &table->symbols, symbol->start <= address);
    if (!count) return NULL;
    *start = table->symbols.items[count - 1].start;
    if (address - *start >= MAX_FUNCTION_BYTES) return NULL;
    const char *best = NULL;
    for (; count && table->symbols.items[count - 1].start == *start; count--) {
        const struct kernel_symbol *symbol = &table->symbols.items[count - 1];
        const char *name = table->names.items + symbol->name;
        if (symbol->is_code && (!best || !is_mark(name))) best = name;
    }
    return best;
}

uint64_t kernel_symbols_address_of(const struct kernel_symbols *table, const char *name) {
    VECTOR_EACH (symbol, &table->symbols)
        if (strcmp(table->names.items + symbol->name, name) == 0) return symbol->start;
    return 0;
}
