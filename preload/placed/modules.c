#include "placed/modules.h"

#include "code/data_files.h"
#include "code/mappings.h"
#include "code/module_ranges.h"
#include "placed/placement.h"
#include "placed/runtimes.h"
#include "sites/patch.h"

#include <sys/mman.h>

bool placed_modules_describe(uintptr_t header, struct dl_phdr_info *module) {
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)header;
    if (!sys_is_readable(header, sizeof *elf) || !text_after((const char *)elf->e_ident, ELFMAG) ||
        elf->e_phoff + elf->e_phnum * sizeof(Elf64_Phdr) > ARCH_PAGE_BYTES)
        return false;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(header + elf->e_phoff);
    for (size_t index = 0; index < elf->e_phnum; index++) {
        if (segments[index].p_type != PT_LOAD) continue;
        *module = (struct dl_phdr_info){.dlpi_addr = header - page_start(segments[index].p_vaddr),
                                        .dlpi_name = "",
                                        .dlpi_phdr = segments,
                                        .dlpi_phnum = elf->e_phnum};
        return true;
    }
    return false;
}

void placed_modules_start(void) {
    module_ranges_remove((struct range){0, UINTPTR_MAX});
    for (const struct wire_module *each = placement.modules;
         each < placement.modules + placement.module_count; each++) {
        struct range code = {each->code_start, each->code_end};
        mappings_note_executable(code);
        if (each->header) module_ranges_add(code);
    }
    placed_runtimes_start();
}

static struct range range_of(long start, long size) {
    return (struct range){(uintptr_t)start, page_end((uintptr_t)start + (uintptr_t)size)};
}

static void replace(struct range range) {
    patch_abandon(range);
    mappings_replace(range);
    data_files_remove(range);
}

enum site_outcome placed_modules_on_replace(struct site_call *call) {
    replace(range_of(call->arguments[0], call->arguments[1]));
    return SITE_GO_ON;
}

enum site_outcome placed_modules_on_remap(struct site_call *call) {
    const long *given = call->arguments;
    data_files_remove(range_of(given[0], given[1]));
    if (given[3] & MREMAP_FIXED) replace(range_of(given[4], given[2]));
    return SITE_GO_ON;
}

enum site_outcome placed_modules_on_map(struct site_call *call) {
    const long *given = call->arguments;
    if (given[3] & MAP_FIXED) replace(range_of(given[0], given[1]));
    call->result = patch_make_call(call);
    if (call->result < 0 || state_is_borrowed()) return SITE_DONE;
    int descriptor = given[3] & MAP_ANONYMOUS ? -1 : (int)given[4];
    if (!(given[2] & PROT_EXEC)) {
        data_files_add(range_of(call->result, given[1]), descriptor);
        return SITE_DONE;
    }
    mappings_add(range_of(call->result, given[1]), descriptor, given[5]);
    if (descriptor >= 0) placed_runtimes_expect_module();
    return SITE_DONE;
}

// The program makes this call itself: a thread of musl's ends by unmapping the stack that this runs on.
enum site_outcome placed_modules_on_unmap(struct site_call *call) {
    struct range range = range_of(call->arguments[0], call->arguments[1]);
    placed_runtimes_before_unmap(range);
    patch_abandon(range);
    mappings_remove(range);
    data_files_remove(range);
    return SITE_GO_ON;
}
