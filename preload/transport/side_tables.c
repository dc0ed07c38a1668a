#include "transport/side_tables.h"

#include "base/state.h"
#include "transport/heap_table.h"
#include "transport/wait_table.h"

void side_tables_map(long pool_descriptor) {
    if (IS_PLACED) return;
    wait_table_map(pool_descriptor);
    heap_table_map(pool_descriptor);
}

void side_tables_adopt(char *mapped_file) {
    if (IS_PLACED) return;
    wait_table_adopt(mapped_file + self.settings.pool_size);
    heap_table_adopt(mapped_file);
}

void side_tables_leave(void) {
    if (IS_PLACED) return;
    wait_table_leave();
    heap_table_leave();
}

void side_tables_follow_memory_limit(void) {
    if (!IS_PLACED) heap_table_follow_memory_limit();
}

void side_tables_fold(void) {
    if (IS_PLACED) return;
    wait_table_fold();
    heap_table_fold();
}

void side_tables_unfold(void) {
    if (IS_PLACED) return;
    wait_table_unfold();
    heap_table_unfold();
}

bool side_tables_exceed_memory_limit(void) { return !IS_PLACED && heap_table_exceeds_memory_limit(); }
