// What the writer and the reader of a profile must agree on, besides schema.sql.
#ifndef TICKPROF_STORE_FORMAT_H
#define TICKPROF_STORE_FORMAT_H

#include "store/rows.h"

#define FORMAT_SQLITE_MAGIC "SQLite format 3"
#define FORMAT_APPLICATION_ID 0x7469636b // "tick"
#define FORMAT_VERSION 1

// The text of schema.sql.
extern const char format_schema[];

// The words that stand for these enumerations in the file.
extern const char *const format_process_states[PROCESS_ENDED + 1];
extern const char *const format_function_kinds[FUNCTION_LABEL + 1];
extern const char *const format_task_kinds[TASK_PAUSE + 1];

#endif
