// A connection through which a profile is written. The functions return SQLite's result, and a connection is
// to be closed even after a failure. None syncs: what the kernel has been given survives any death of the
// process.
#ifndef TICKPROF_STORE_FILE_CONNECTION_H
#define TICKPROF_STORE_FILE_CONNECTION_H

#include <sqlite3.h>
#include <stdbool.h>

#define CONNECTION_PAGE_BYTES 1024 // Each table takes at least one, and most are nearly empty.
#define CONNECTION_WAIT_FOR_READERS_MS 500

// To a file that nobody else uses, so it takes no locks. An empty path makes a temporary database, which has
// no name and leaves no trace.
int connection_open_private(sqlite3 **database, const char *path);

// Marks a private database as one with a write-ahead log, for connection_open_live.
int connection_prepare_log(sqlite3 *database);

// To a profile that others may read meanwhile. `is_shared` tells whether they can do so through SQLite, which
// takes locks and a shared map of the -shm file.
int connection_open_live(sqlite3 **database, const char *path, bool has_locks, bool *is_shared);

// Moves the log into the database and removes it.
int connection_end_log(sqlite3 *database);

// The same for a file that a killed recording left.
void connection_absorb_log(const char *path);

// Reads the tables' definitions from disk. No commit writes their pages again, so they show whether the file
// was emptied while SQLite wrote to it.
bool connection_has_lost_schema(const char *path);

int connection_execute(sqlite3 *database, const char *sql);
int connection_copy(sqlite3 *from, sqlite3 *to);

// Finalizes its statements too. Touches no file: their names and contents may be somebody else's by now.
void connection_close(sqlite3 **database);

#endif
