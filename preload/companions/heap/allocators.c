#include "companions/heap/allocators.h"

#include "common/bare/bytes.h"
#include "common/bare/range.h"
#include "companions/heap/block_hooks.h"

#include <link.h>

enum { HOOKED_KINDS = ALLOCATOR_MIMALLOC + 1 };

static const struct {
    const char *symbol, *name;
    void (*add_hooks)(const struct block_hooks_target *target);
} known[HOOKED_KINDS] = {
    [ALLOCATOR_GLIBC] = {"gnu_get_libc_version", "libc.so", block_hooks_add_glibc},
    [ALLOCATOR_JEMALLOC] = {"mallocx", "jemalloc", block_hooks_add_jemalloc},
    [ALLOCATOR_TCMALLOC] = {"tc_malloc", "tcmalloc", block_hooks_add_tcmalloc},
    [ALLOCATOR_MIMALLOC] = {"mi_malloc", "mimalloc", block_hooks_add_mimalloc},
};

static const struct host *host;
static struct allocator in_effect;

// The first module of each kind. A second would be hidden behind it.
static struct hooked_module {
    struct dl_phdr_info info;
    struct range addresses;
} hooked[HOOKED_KINDS];

static struct range addresses_of(const struct dl_phdr_info *module) {
    struct range all = {UINTPTR_MAX, 0};
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD) continue;
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (start < all.start) all.start = start;
        all.end = start + segment->p_memsz;
    }
    return all;
}

static const char *soname_of(const struct dl_phdr_info *module) {
    uintptr_t names = 0, offset = 0;
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_DYNAMIC) continue;
        uintptr_t bias =
            segment->p_flags & PF_W ? 0 : module->dlpi_addr; // The loader has added it if it could.
        for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(module->dlpi_addr + segment->p_vaddr); entry->d_tag;
             entry++) {
            if (entry->d_tag == DT_STRTAB) names = bias + entry->d_un.d_ptr;
            if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
        }
    }
    return names && offset ? (const char *)(names + offset) : text_base_name(module->dlpi_name);
}

static bool contains(const char *text, const char *word) {
    while (*text && !text_after(text, word)) text++;
    return *text;
}

// The name matters too: in a library that has an allocator among much else, its own calls are the program's.
static enum allocator_kind kind_of(const struct dl_phdr_info *module) {
    if (!*module->dlpi_name) return ALLOCATOR_IN_EXECUTABLE;
    for (enum allocator_kind kind = 0; kind < (enum allocator_kind)HOOKED_KINDS; kind++)
        if (!hooked[kind].info.dlpi_phdr && host->find_export(module, known[kind].symbol) &&
            contains(soname_of(module), known[kind].name))
            return kind;
    return ALLOCATOR_IN_LIBRARY;
}

// Modules come in the order in which the loader searches them.
static int visit(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    enum allocator_kind kind = kind_of(module);
    if (!in_effect.path && host->find_export(module, "malloc"))
        in_effect = (struct allocator){kind, module->dlpi_name};
    if (kind > ALLOCATOR_MIMALLOC) return 0;
    hooked[kind] = (struct hooked_module){*module, addresses_of(module)};
    known[kind].add_hooks(&(struct block_hooks_target){host, module, .is_libc = kind == ALLOCATOR_GLIBC,
                                                       .is_first = in_effect.path == module->dlpi_name});
    return 0;
}

void allocators_start(const struct host *given) {
    host = given;
    ((__typeof__(&dl_iterate_phdr))host->find_in_libc("dl_iterate_phdr"))(visit, NULL);
}

struct allocator allocators_in_effect(void) {
    return in_effect;
}

bool allocators_own_code(const void *address) {
    for (size_t kind = ALLOCATOR_GLIBC + 1; kind < HOOKED_KINDS; kind++)
        if (range_holds(hooked[kind].addresses, (uintptr_t)address)) return true;
    return false;
}

void *allocators_hook_tcmalloc(const char *name, void *hook) {
    const struct dl_phdr_info *module = &hooked[ALLOCATOR_TCMALLOC].info;
    return module->dlpi_phdr ? host->add_allocator_hook(module, name, hook, true) : NULL;
}
