// What marks a file as a profile, and the SQL that lays one out.
#ifndef TICKPROF_STORE_FORMAT_H
#define TICKPROF_STORE_FORMAT_H

#include "store/rows.h"

#define FORMAT_SQLITE_MAGIC "SQLite format 3"
#define FORMAT_APPLICATION_ID 0x7469636b // "tick"
#define FORMAT_VERSION 2

// The statements that make an empty database a profile without rows. Free them.
char *format_schema(void);

// The words that stand for the kinds of tasks in the file.
extern const char *const format_task_kinds[TASK_PAUSE + 1];

#endif
