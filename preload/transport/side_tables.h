// The tables that follow the pool in its file, and are mapped, moved and given up along with it. The placed
// sampler has none.
#ifndef TICKPROF_TRANSPORT_SIDE_TABLES_H
#define TICKPROF_TRANSPORT_SIDE_TABLES_H

#include <stdbool.h>

void side_tables_map(long pool_descriptor);
void side_tables_adopt(char *mapped_file);

// As in attach.h. Call these while the pool is closed.
void side_tables_leave(void);
void side_tables_follow_memory_limit(void);
void side_tables_fold(void);
void side_tables_unfold(void);

bool side_tables_exceed_memory_limit(void);

#endif
