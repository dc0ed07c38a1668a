#include "binding/unprotect.h"

#include "common/bare/sys.h"

#include <sys/mman.h>

const Elf64_Phdr *unprotect_segment_of(const struct dl_phdr_info *module, uintptr_t address) {
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

struct unprotected unprotect_relro(const struct dl_phdr_info *module) {
    struct unprotected relro = {.protection = PROT_READ};
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            relro.pages = (struct range){page_start(start), page_start(start + segment->p_memsz)};
    }
    return relro;
}

struct unprotected unprotect_table(const struct dl_phdr_info *module, const void *table, size_t size) {
    uintptr_t start = (uintptr_t)table;
    const Elf64_Phdr *segment = unprotect_segment_of(module, start);
    // A tool like patchelf moves a table to a writable segment, and -z noseparate-code puts it beside code.
    uint32_t flags = segment ? segment->p_flags : 0;
    int protection = PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
    return (struct unprotected){.pages = {page_start(start), page_end(start + size)},
                                .protection = protection};
}

// No filter can have forbidden this, since the loader has just made the same call.
static bool protect(struct range pages, int protection) {
    return sys_unchecked(SYS_mprotect, (long)pages.start, (long)(pages.end - pages.start), protection, 0, 0,
                         0) == 0;
}

void unprotect_write(struct unprotected *memory, uint64_t *word, uint64_t value) {
    bool is_protected = range_holds(memory->pages, (uintptr_t)word);
    if (is_protected && memory->state == UNPROTECT_NOT_YET)
        memory->state =
            protect(memory->pages, memory->protection | PROT_WRITE) ? UNPROTECT_DONE : UNPROTECT_REFUSED;
    if (!is_protected || memory->state == UNPROTECT_DONE) __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

bool unprotect_end(const struct unprotected *memory) {
    if (memory->state == UNPROTECT_DONE) protect(memory->pages, memory->protection);
    return memory->state != UNPROTECT_REFUSED;
}
