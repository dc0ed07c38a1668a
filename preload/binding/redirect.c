#include "binding/redirect.h"

#include "arch/relocations.h"
#include "binding/redirections.h"
#include "binding/variables.h"
#include "common/bare/bytes.h"

#include <dlfcn.h>
#include <stdatomic.h>

enum { MAX_NAME = 40, FEW_MODULES = 8, MAX_ALLOCATORS = 4 };

static __typeof__(&dl_iterate_phdr) iterate;
static struct dl_phdr_info libc_module;
static struct dynamic_tables libc;

static struct dl_phdr_info allocators[MAX_ALLOCATORS];
static size_t allocator_count;

static bool holds_address(const struct dl_phdr_info *module, uintptr_t address) {
    return unprotect_segment_of(module, address) != NULL;
}

static int find_libc(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!holds_address(module, (uintptr_t)iterate)) return 0;
    libc_module = *module;
    libc = exports_read_tables(module);
    return 1;
}

bool redirect_start(void) {
    // Asking for a version passes over sanitizers and other preloads, whose symbols have none.
    iterate = dlvsym(RTLD_NEXT, "dl_iterate_phdr", ARCH_FIRST_GLIBC);
    return iterate && iterate(find_libc, NULL) && redirect_find_in_libc("sigaction");
}

void *redirect_find_in_libc(const char *name) { return exports_find_in(&libc, name); }

void redirect_begin_layer(void) { redirections_begin_layer(); }

static void *hook_of(uintptr_t function, const char *name) {
    const struct redirection *found = redirections_find(function, name);
    return found ? found->hook : NULL;
}

static uintptr_t find_version(const char *name) {
    size_t length = text_length(name);
    if (name[length - 1] != '@') return (uintptr_t)redirect_find_in_libc(name);
    char plain[MAX_NAME] = {0};
    bytes_copy(plain, name, length <= MAX_NAME ? length - 1 : 0);
    uintptr_t current = (uintptr_t)redirect_find_in_libc(plain);
    for (const Elf64_Sym *symbol = NULL; (symbol = exports_next_definition(&libc, plain, symbol));)
        if (libc.base + symbol->st_value != current) return libc.base + symbol->st_value;
    return 0;
}

void *redirect_add(const char *name, void *hook) {
    uintptr_t function = find_version(name);
    if (!function) return NULL;
    if (hook) redirections_add(name, hook, function, REDIRECTION_OF_LIBC);
    const struct redirection *inner = redirections_find_inner(function, name);
    return inner ? inner->hook : (void *)function;
}

void *redirect_add_in_allocator(const struct dl_phdr_info *module, const char *name, void *hook,
                                bool spares_own_calls) {
    size_t index = 0;
    while (index < allocator_count && allocators[index].dlpi_phdr != module->dlpi_phdr) index++;
    void *function = index < MAX_ALLOCATORS ? exports_find(module, name) : NULL;
    if (!function) return NULL;
    if (index == allocator_count) allocators[allocator_count++] = *module;
    if (!hook_of((uintptr_t)function, name))
        redirections_add(name, hook, (uintptr_t)function,
                         spares_own_calls ? REDIRECTION_FROM_OUTSIDE : REDIRECTION_OF_ALLOCATOR);
    return function;
}

// The loader adds the module's base to a symbol's value, and that sum may wrap around.
static void redirect_symbol(const struct dynamic_tables *tables, Elf64_Sym *symbol,
                            struct unprotected *table) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return;
    void *hook = hook_of(tables->base + symbol->st_value, tables->names + symbol->st_name);
    if (hook) unprotect_write(table, &symbol->st_value, (uintptr_t)hook - tables->base);
}

static struct unprotected symbol_table(const struct dl_phdr_info *module,
                                       const struct dynamic_tables *tables) {
    return unprotect_table(module, tables->symbols, exports_symbol_count(tables) * sizeof *tables->symbols);
}

static bool redirect_symbols_of(const struct dl_phdr_info *module) {
    struct dynamic_tables tables = exports_read_tables(module);
    struct unprotected symbols = symbol_table(module, &tables);
    for (size_t index = 0, count = exports_symbol_count(&tables); index < count; index++)
        redirect_symbol(&tables, &tables.symbols[index], &symbols);
    return unprotect_end(&symbols);
}

struct earlier_search {
    const char *name;
    size_t module_count;
};

// Positive at libc; negative where an earlier module has the name, or that cannot be told quickly.
static int find_earlier_definition(struct dl_phdr_info *module, size_t size, void *pointer) {
    (void)size;
    struct earlier_search *search = pointer;
    if (module->dlpi_phdr == libc_module.dlpi_phdr) return 1;
    struct dynamic_tables tables = exports_read_tables(module);
    bool is_clear = ++search->module_count <= FEW_MODULES && tables.hash &&
                    !exports_next_definition(&tables, search->name, NULL);
    return is_clear ? 0 : -1;
}

// The hook that a lazy call of this name is sure to get, or NULL.
static void *predict_hook(const char *name) {
    const Elf64_Sym *first = exports_next_definition(&libc, name, NULL);
    void *hook = first ? hook_of(libc.base + first->st_value, name) : NULL;
    for (const Elf64_Sym *each = first; hook && (each = exports_next_definition(&libc, name, each));)
        if (each->st_value != first->st_value) return NULL;
    return hook && iterate(find_earlier_definition, &(struct earlier_search){name, 0}) > 0 ? hook : NULL;
}

struct rebinding {
    const struct dl_phdr_info *module;
    struct dynamic_tables tables;
    struct unprotected relro, *symbols;
};

static void rebind_word(struct rebinding *work, uintptr_t address, const char *name) {
    const struct redirection *found = redirections_find_for(work->module, *(const uintptr_t *)address, name);
    if (!found) return;
    const Elf64_Phdr *segment = unprotect_segment_of(work->module, address);
    if (segment && segment->p_flags & PF_W)
        unprotect_write(&work->relro, (uint64_t *)address, (uintptr_t)found->hook);
}

// To bind it now spares a small program any change of libc's table.
static void bind_lazy_call(struct rebinding *work, uint64_t *slot, const char *name) {
    void *hook = predict_hook(name);
    if (hook) unprotect_write(&work->relro, slot, (uintptr_t)hook);
    for (Elf64_Sym *each = NULL; !hook && (each = exports_next_definition(&libc, name, each));)
        redirect_symbol(&libc, each, work->symbols);
}

struct first_search {
    const char *name;
    uintptr_t function;
};

static int find_first_definition(struct dl_phdr_info *module, size_t size, void *pointer) {
    (void)size;
    struct first_search *search = pointer;
    search->function = (uintptr_t)exports_find(module, search->name);
    return search->function != 0;
}

// Left to the loader, an allocator's lazy call of its own function would get the hook.
static void bind_own_call(struct rebinding *work, uint64_t *slot, uintptr_t function, const char *name) {
    const struct redirection *found = redirections_find(function, name);
    if (!found || found->kind != REDIRECTION_FROM_OUTSIDE) return;
    struct first_search first = {name, 0};
    iterate(find_first_definition, &first);
    if (first.function == function) unprotect_write(&work->relro, slot, function);
}

static void rebind(struct rebinding *work, const Elf64_Rela *relocation) {
    const Elf64_Sym *symbol = &work->tables.symbols[ELF64_R_SYM(relocation->r_info)];
    uintptr_t address = work->tables.base + relocation->r_offset;
    const char *name = work->tables.names + symbol->st_name;
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case RELOCATION_JUMP_SLOT:
        if (allocator_count && symbol->st_shndx != SHN_UNDEF)
            bind_own_call(work, (uint64_t *)address, work->tables.base + symbol->st_value, name);
        // A lazy call still points into its own module.
        if (symbol->st_shndx == SHN_UNDEF && holds_address(work->module, *(const uintptr_t *)address))
            bind_lazy_call(work, (uint64_t *)address, name);
        else
            rebind_word(work, address, name);
        break;
    case RELOCATION_ABSOLUTE:
    case RELOCATION_GLOB_DAT:
        if (address % sizeof(void *) == 0) rebind_word(work, address, name);
        break;
    case RELOCATION_COPY: // A library's variable, which may be a table of functions.
        for (size_t offset = -address % sizeof(void *); offset + sizeof(void *) <= symbol->st_size;
             offset += sizeof(void *))
            rebind_word(work, address + offset, "");
        break;
    default: break;
    }
}

// libc calls itself directly, but for its allocator. This library's calls are not the program's.
static int rebind_module(struct dl_phdr_info *module, size_t size, void *symbols) {
    (void)size;
    if ((module->dlpi_phdr == libc_module.dlpi_phdr && !allocator_count) ||
        holds_address(module, (uintptr_t)rebind_module))
        return 0;
    struct rebinding work = {module, exports_read_tables(module), unprotect_relro(module), symbols};
    for (size_t index = work.tables.relative_count; index < work.tables.data_count; index++)
        rebind(&work, &work.tables.data_relocations[index]);
    for (size_t index = 0; index < work.tables.call_count; index++)
        rebind(&work, &work.tables.call_relocations[index]);
    if (allocator_count) variables_rebind(module, &work.relro);
    return !unprotect_end(&work.relro);
}

bool redirect_loaded_modules(void) {
    struct unprotected symbols = symbol_table(&libc_module, &libc);
    bool failed = iterate(rebind_module, &symbols);
    failed |= !unprotect_end(&symbols);
    for (size_t index = 0; index < allocator_count; index++)
        failed |= !redirect_symbols_of(&allocators[index]);
    return !failed;
}

void redirect_every_symbol(void) {
    static _Atomic bool is_done;
    if (!is_done && !atomic_exchange(&is_done, true)) redirect_symbols_of(&libc_module);
}

void *redirect_find_unhooked(const char *name) {
    return (void *)redirections_undo((uintptr_t)redirect_find_in_libc(name));
}

struct next_search {
    const char *name;
    uintptr_t caller;
    bool is_past_caller;
};

static int find_other_definition(struct dl_phdr_info *module, size_t size, void *pointer) {
    (void)size;
    struct next_search *search = pointer;
    if (search->is_past_caller && module->dlpi_phdr != libc_module.dlpi_phdr &&
        exports_find(module, search->name))
        return 1;
    search->is_past_caller |= holds_address(module, search->caller);
    return 0;
}

bool redirect_is_next_in_libc(const char *name, const void *caller) {
    return !iterate(find_other_definition, &(struct next_search){name, (uintptr_t)caller, false});
}
