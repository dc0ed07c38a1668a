#include "transport/wait_table.h"

#include "base/state.h"

#include <sys/mman.h>
#include <sys/single_threaded.h>

struct wire_wait_table *wait_table_in_use;

static struct wire_wait_table *table; // Also while it is folded.
static bool is_folded;

static void set_in_use(struct wire_wait_table *usable) {
    __atomic_store_n(&wait_table_in_use, usable, __ATOMIC_SEQ_CST);
}

void wait_table_adopt(void *mapped) {
    if (!wire_wait_table_size(&self.settings)) return;
    SYS(madvise, mapped, sizeof *table, MADV_DONTDUMP);
    set_in_use(table = mapped);
}

void wait_table_map(long pool_descriptor) {
    if (!wire_wait_table_size(&self.settings)) return;
    long address = SYS(mmap, table, sizeof *table, PROT_READ | PROT_WRITE,
                       MAP_SHARED | (table ? MAP_FIXED : 0), pool_descriptor, self.settings.pool_size);
    if (address >= 0) wait_table_adopt((void *)address);
}

void wait_table_leave(void) {
    if (!table) return;
    set_in_use(NULL);
    if (__libc_single_threaded)
        SYS(munmap, table, sizeof *table);
    else
        SYS(mmap, table, sizeof *table, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    table = NULL;
}

void wait_table_fold(void) {
    is_folded = table && __libc_single_threaded;
    if (!is_folded) return;
    set_in_use(NULL);
    SYS(mremap, table, sizeof *table, ARCH_PAGE_BYTES, 0);
}

void wait_table_unfold(void) {
    if (!is_folded) return;
    SYS(munlock, table, ARCH_PAGE_BYTES);
    long address = SYS(mremap, table, ARCH_PAGE_BYTES, sizeof *table, MREMAP_MAYMOVE);
    set_in_use(table = address < 0 ? NULL : (void *)address);
}
