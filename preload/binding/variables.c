#include "binding/variables.h"

#include "binding/redirections.h"
#include "common/bare/sys.h"

#include <linux/futex.h>
#include <unistd.h>

enum { MAX_BYTES = 4 << 20 }; // Of a segment. What lies beyond is arrays, whose pages need not exist yet.

// A constructor may have protected its pages. The kernel adds zero to the word.
static bool is_writable(uint64_t *word) {
    return SYS(futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
               FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

static void rebind(const struct dl_phdr_info *module, struct unprotected *relro, uint64_t *word) {
    const struct redirection *found = redirections_find_for(module, *word, "");
    if (!found || found->kind == REDIRECTION_OF_LIBC) return;
    if (unprotect_segment_of(module, (uintptr_t)found->hook)) return; // It is what the hook calls.
    if (range_holds(relro->pages, (uintptr_t)word) || is_writable(word))
        unprotect_write(relro, word, (uintptr_t)found->hook);
}

// libc's constructor sets the variable, and comes before every other but the one that goes first.
static bool have_constructors_run(void) { return environ != NULL; }

void variables_rebind(const struct dl_phdr_info *module, struct unprotected *relro) {
    bool is_late = have_constructors_run();
    if (!is_late && module->dlpi_addr != _r_debug.r_ldbase) return;
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        if (is_late ? segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)
                    : segment->p_type != PT_GNU_RELRO)
            continue;
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + (segment->p_memsz < MAX_BYTES ? segment->p_memsz : MAX_BYTES);
        for (uintptr_t at = start + -start % sizeof(uint64_t); at + sizeof(uint64_t) <= end;) {
            uintptr_t next_page = page_end(at + 1);
            if (is_late && sys_is_bad_pointer((void *)at)) at = next_page;
            for (; at < next_page && at + sizeof(uint64_t) <= end; at += sizeof(uint64_t))
                rebind(module, relro, (uint64_t *)at);
        }
    }
}
