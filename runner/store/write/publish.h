// Gives a staged database its name.
#ifndef TICKPROF_STORE_WRITE_PUBLISH_H
#define TICKPROF_STORE_WRITE_PUBLISH_H

#include "store/write/state.h"

#define PUBLISH_CLOSING_PAGES 16 // Enough for the last rows of a run that ends early.

// Closes `database` and publishes it; a live one is opened again, with a log. Returns the cause of a failure,
// or NULL.
const char *publish_database(struct writer *writer, struct destination *destination, sqlite3 **database,
                             bool is_live);

// Keeps a database `spare_pages` short of `ulimit -f`. Returns SQLite's result.
int publish_cap_size(struct writer *writer, sqlite3 *database, unsigned spare_pages);

#endif
