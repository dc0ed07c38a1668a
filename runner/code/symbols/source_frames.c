#include "code/symbols/source_frames.h"

#include "base/memory.h"
#include "code/symbols/aliases.h"
#include "code/symbols/dwarf_names.h"
#include "code/symbols/names.h"
#include "code/symbols/source_files.h"

#include <dwarf.h>
#include <string.h>

#define FORTRAN_MAIN "MAIN__"

struct function {
    char *name;          // NULL where it has none.
    const char *aliases; // Of folded code.
    uint64_t address;
    const struct source_file *file;
    uint32_t line;
    struct map_key definition; // Equal for the same source function in different units.
};

struct source_frames {
    const struct scopes *scopes;
    struct symbol_table *symbols;
    struct source_files files;
    struct dwarf_names names;
    struct map functions;     // By origin, and for out-of-line code its symbol.
    struct map by_definition; // Those whose out-of-line code was sampled.
    VECTOR(struct frame_description) frames;
};

static struct scope *scope_at(const struct source_frames *source, uint32_t number) {
    return &source->scopes->list.items[number - 1];
}

static uint32_t line_number(Dwarf_Attribute *attribute) {
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

static struct function *add_function(struct source_frames *source, struct map_key key, Dwarf_Die *origin) {
    struct function *function = memory_zeroed(1, sizeof *function);
    Dwarf_Attribute attribute;
    Dwarf_Die definition = dwarf_names_definition(&source->names, origin);
    function->file = source_files_of_attribute(
        &source->files, dwarf_attr_integrate(&definition, DW_AT_decl_file, &attribute));
    function->line = line_number(dwarf_attr_integrate(&definition, DW_AT_decl_line, &attribute));
    function->name = dwarf_names_of_function(&source->names, origin);
    struct map_key position = map_key_of_string(function->line, function->file ? function->file->path : "");
    function->definition = map_key_of_string(position.first, function->name ? function->name : "");
    map_put_pointer(&source->functions, key, function);
    return function;
}

static void rename_function(struct function *function, char *name) {
    free(function->name);
    function->name = name;
}

// Whether a symbol's name can be that of the entry, and not only of an alias.
static bool is_name_for(const char *name, Dwarf_Die *origin) {
    const char *plain = dwarf_diename(origin);
    return name && plain && (strstr(plain, name) || memmem(name, strlen(name), plain, strcspn(plain, "<")));
}

static void add_distinct(string_list *names, struct map *seen, char *name) {
    if (name && !map_get(seen, map_key_of_string(0, name))) {
        map_put(seen, map_key_of_string(0, name), true);
        VECTOR_PUSH(names, name);
    } else {
        free(name);
    }
}

// gold keeps no symbol for a static function that it has folded, but points its DWARF at the shared code.
static void find_sharers(struct source_frames *source, const struct symbol *symbol, Dwarf_Die *owner) {
    const struct scopes *scopes = source->scopes;
    size_t first = VECTOR_COUNT_LEADING(sharer, &scopes->sharers, sharer->address < symbol->start);
    size_t end = VECTOR_COUNT_LEADING(sharer, &scopes->sharers, sharer->address < symbol->end);
    if (first == end) return;
    string_list names = {0}, of_symbols = aliases_list_functions(source->symbols, symbol);
    struct map seen = {0};
    add_distinct(&names, &seen, dwarf_names_of_function(&source->names, owner));
    for (size_t index = first; index < end; index++)
        add_distinct(&names, &seen,
                     dwarf_names_of_function(&source->names, &scopes->sharers.items[index].die));
    bool is_folded = names.count > 1;
    VECTOR_EACH (name, &of_symbols) {
        // DWARF may spell its types in another way.
        bool is_listed = is_name_for(*name, owner);
        for (size_t index = first; index < end && !is_listed; index++)
            is_listed = is_name_for(*name, &scopes->sharers.items[index].die);
        if (!is_listed) add_distinct(&names, &seen, memory_copy_string(*name));
    }
    if (is_folded) aliases_set_functions(source->symbols, symbol, &names);
    map_free(&seen);
    string_list_free(&of_symbols);
    string_list_free(&names);
}

// The symbol has the better name: malloc for __libc_malloc, and the parameters of a static C++ function.
static const struct function *owner_at(struct source_frames *source, Dwarf_Die *die, uint64_t address) {
    Dwarf_Die origin = scopes_origin(die);
    const struct symbol *symbol = symbol_table_find(source->symbols, address);
    struct map_key key = MAP_KEY(origin.addr, symbol ? symbol->start : UINT64_MAX);
    struct function *function = map_get_pointer(&source->functions, key);
    if (function) return function;
    function = add_function(source, key, &origin);
    function->address = symbol ? symbol->start : map_get(&source->scopes->copies, MAP_KEY(origin.addr, 0));
    if (symbol) find_sharers(source, symbol, &origin);
    const struct folding *folding = symbol ? aliases_find_folding(source->symbols, symbol) : NULL;
    if (folding) {
        rename_function(function, memory_copy_string(folding->name));
        function->aliases = folding->aliases;
        return function;
    }
    if (symbol && !(function->name && strcmp(symbol->name, FORTRAN_MAIN) == 0))
        rename_function(function, symbol_source_name(symbol->name));
    map_put_pointer(&source->by_definition, function->definition, function);
    return function;
}

static const struct function *inlined_function(struct source_frames *source, Dwarf_Die *die) {
    Dwarf_Die origin = scopes_origin(die);
    struct map_key key = MAP_KEY(origin.addr, 0);
    struct function *function = map_get_pointer(&source->functions, key);
    if (function) return function;
    function = add_function(source, key, &origin);
    const struct symbol *symbol = symbol_table_find(source->symbols, map_get(&source->scopes->copies, key));
    if (symbol && aliases_find_folding(source->symbols, symbol)) return function;
    const struct function *twin = map_get_pointer(&source->by_definition, function->definition);
    char *name = symbol               ? symbol_source_name(symbol->name)
                 : twin && twin->name ? memory_copy_string(twin->name)
                                      : NULL;
    if (name && is_name_for(name, &origin)) {
        rename_function(function, name);
        function->address = symbol ? symbol->start : twin->address;
    } else {
        free(name);
    }
    return function;
}

struct source_frames *source_frames_create(const struct scopes *scopes, struct symbol_table *symbols,
                                           uint64_t built_unix_ns) {
    struct source_frames *source = memory_zeroed(1, sizeof *source);
    source->scopes = scopes;
    source->symbols = symbols;
    source->files.built_unix_ns = built_unix_ns;
    // All owners first, so that inlined copies in other units can take their names.
    VECTOR_EACH (address, &scopes->addresses) {
        if (!address->innermost) continue;
        struct scope *scope = scope_at(source, address->innermost);
        while (scope->outer) scope = scope_at(source, scope->outer);
        owner_at(source, &scope->die, address->address);
    }
    return source;
}

void source_frames_free(struct source_frames *source) {
    MAP_EACH (entry, &source->functions) {
        struct function *function = entry->pointer;
        free(function->name);
        free(function);
    }
    map_free(&source->functions);
    map_free(&source->by_definition);
    source_files_free(&source->files);
    dwarf_names_free(&source->names);
    VECTOR_FREE(&source->frames);
    free(source);
}

static const char *hash_of(const struct source_file *file) {
    return file && file->hash.text[0] ? file->hash.text : NULL;
}

static void add_frame(struct source_frames *source, const struct function *function,
                      const struct source_file *file, uint32_t line) {
    VECTOR_PUSH(&source->frames, {.function = function->name,
                                  .aliases = function->aliases,
                                  .function_address = function->address,
                                  .function_file = function->file ? function->file->path : NULL,
                                  .function_file_hash = hash_of(function->file),
                                  .function_line = function->line,
                                  .file = file ? file->path : NULL,
                                  .file_hash = hash_of(file),
                                  .line = line});
}

// `file` and `line` are where the scope is executing. Its caller's are those of the call site.
static bool add_frames(struct source_frames *source, struct scope *scope, uint64_t address,
                       const struct source_file *file, uint32_t line) {
    if (scope->outer) {
        Dwarf_Attribute attribute;
        const struct source_file *call_file =
            source_files_of_attribute(&source->files, dwarf_attr(&scope->die, DW_AT_call_file, &attribute));
        uint32_t call_line = line_number(dwarf_attr(&scope->die, DW_AT_call_line, &attribute));
        if (!add_frames(source, scope_at(source, scope->outer), address, call_file, call_line)) return false;
    }
    // DWARF describes one of the functions that were folded, and the others may have inlined something else.
    if (scope->outer && source->frames.items[0].aliases) return true;
    const struct function *function =
        scope->outer ? inlined_function(source, &scope->die) : owner_at(source, &scope->die, address);
    if (function->name) add_frame(source, function, file, line);
    return source->frames.count > 0;
}

size_t source_frames_of(struct source_frames *source, size_t index, const struct frame_description **frames) {
    const struct scoped_address *address = &source->scopes->addresses.items[index];
    const struct source_file *file = source_files_of_line(&source->files, address->line);
    int line = 0;
    if (file) dwarf_lineno(address->line, &line);
    source->frames.count = 0;
    if (!address->innermost ||
        !add_frames(source, scope_at(source, address->innermost), address->address, file, (uint32_t)line)) {
        struct symbol *symbol = symbol_table_find(source->symbols, address->address);
        const struct folding *folding = symbol ? aliases_find_folding(source->symbols, symbol) : NULL;
        if (symbol)
            add_frame(source,
                      &(struct function){.name = folding ? folding->name : symbol_name(symbol),
                                         .aliases = folding ? folding->aliases : NULL,
                                         .address = symbol->start},
                      file, (uint32_t)line);
    }
    *frames = source->frames.items;
    return source->frames.count;
}
