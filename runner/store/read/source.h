// A profile opened for reading, with no trust in its contents and no change to it or its folder.
#ifndef TICKPROF_STORE_READ_SOURCE_H
#define TICKPROF_STORE_READ_SOURCE_H

#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct source {
    const char *name;
    sqlite3 *database;   // Inside a read transaction.
    uint64_t size_bytes; // With the log's.
    uint32_t version;    // Of its format: from 1 to FORMAT_VERSION.
    bool is_recording;
};

// A failure leaves nothing to close.
bool source_open(struct source *source, const char *name, struct error *error);
void source_close(struct source *source);

// Prepares a scan of a table in the order of its key, if it is an ordinary table of stored columns.
sqlite3_stmt *source_scan(const struct source *source, const char *table, const char *columns,
                          struct error *error);

// Describes SQLite's last failure, and returns false.
bool source_fail(const struct source *source, struct error *error);

// Whether a file starts like a profile, of whatever version.
bool source_is_profile(const char *name);

// Whether a tickprof is still writing it. False with an error, too, where it is no readable profile.
bool source_is_recording(const char *name, struct error *error);

#endif
