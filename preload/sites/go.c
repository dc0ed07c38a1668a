#include "sites/go.h"

#include "sites/children.h"
#include "sites/patch.h"

#include <link.h>
#include <sys/auxv.h>

enum { SEARCHED_BYTES = 1 << 20 }; // The linker puts that function among the first.

static bool has_note_of_go(struct range notes, size_t alignment) {
    for (uintptr_t at = notes.start; at + sizeof(Elf64_Nhdr) + sizeof "Go" <= notes.end;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        if (note->n_namesz >= sizeof "Go" && text_equal((const char *)(note + 1), "Go")) return true;
        at = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (at + note->n_descsz + alignment - 1) & -alignment;
    }
    return false;
}

static void hook_in(struct range code) {
    size_t size = code.end - code.start < SEARCHED_BYTES ? code.end - code.start : SEARCHED_BYTES;
    const char *found = (const char *)code.start, *end = found + size - sizeof ARCH_GO_SITE;
    while (found < end && !text_after(found, ARCH_GO_SITE)) found++;
    if (found >= end) return;
    struct wire_site site = {.address = (uintptr_t)found + ARCH_GO_SITE_START,
                             .text_start = page_start(code.start),
                             .text_end = page_end(code.end),
                             .size = ARCH_GO_SITE_END - ARCH_GO_SITE_START};
    bytes_copy(site.code, (const void *)site.address, site.size);
    static const uint16_t calls[] = {SITE_CHILDREN_CALLS};
    site_handlers.on_call = site_children_on_call;
    patch_choose_calls(calls, COUNT_OF(calls));
    patch_sites(&site, 1, true);
}

void go_hook_children(void) {
    const Elf64_Phdr *segment = (const Elf64_Phdr *)getauxval(AT_PHDR), *end = segment + getauxval(AT_PHNUM);
    uintptr_t bias = _r_debug.r_map->l_addr;
    struct range code = {0};
    bool is_go = false;
    for (; segment < end; segment++) {
        struct range range = {bias + segment->p_vaddr, bias + segment->p_vaddr + segment->p_filesz};
        if (segment->p_type == PT_NOTE) is_go |= has_note_of_go(range, segment->p_align == 8 ? 8 : 4);
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) && !code.end) code = range;
    }
    if (is_go && code.end) hook_in(code);
}
