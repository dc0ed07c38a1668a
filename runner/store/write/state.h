// The writer's state, for the files of this folder alone.
#ifndef TICKPROF_STORE_WRITE_STATE_H
#define TICKPROF_STORE_WRITE_STATE_H

#include "base/map.h"
#include "store/file/destination.h"
#include "store/table.h"
#include "store/write/writer.h"

#include <sqlite3.h>
#include <sys/stat.h>

// A database that takes the rows. Its statements are prepared at their first use.
struct copy {
    sqlite3 *database;
    sqlite3_stmt *put_row[TABLE_COUNT], *add_batch[TABLE_COUNT];
};

// How far the writing has come. A rollback takes it back.
struct progress {
    uint32_t last_ids[TABLE_COUNT];
    uint32_t last_scaled_id; // See writer_scale_first_samples.
};

struct sql_value {
    int type; // SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_NULL.
    union {
        int64_t number;
        double real;
        const char *text;
    };
};

struct written_metric {
    int64_t magnitude; // The sum of its samples' absolute values.
    bool is_level, is_wait;
};

// How many samples there were when the run was last put with that length.
struct milestone {
    int64_t elapsed_ns;
    uint32_t last_sample_id;
};

enum { WRITER_MILESTONES = 256 };

struct rescue {
    char *home; // The absolute path that was asked for.
    pid_t command;
    struct destination
        former;              // The last one outside a fallback folder, while anything of ours is left there.
    struct destination held; // Keeps the name claimed after writer_settle.
    char *fallback_folder;   // The temporary one that `destination` is in, or NULL.
    uint64_t return_ns, next_move_ns, next_watch_ns;
};

struct writer {
    char *name; // As the user knows it.
    struct destination destination;
    struct copy main;
    struct copy spare;     // Takes every change after `main`, if it is open.
    struct rescue *rescue; // NULL without writer_protect.
    struct stat original;  // Of the file that writer_open_copy read.
    struct progress progress, committed;
    VECTOR(struct sql_value) queued[TABLE_COUNT]; // New rows that wait for a full batch.
    uint32_t last_queued_ids[TABLE_COUNT];
    VECTOR(struct written_metric) metrics;
    struct map files, functions;                    // To their ids.
    uint64_t size_bytes;                            // As last measured.
    uint64_t logged_pages;                          // Since the last checkpoint.
    struct milestone milestones[WRITER_MILESTONES]; // A ring of the latest.
    size_t milestone_count;
    uint64_t commit_count;
    uint64_t run_unix_ns;
    bool is_capped; // By `ulimit -f`.
    bool is_lost;   // `destination` is not to be written any more, and `main` is the spare if there was one.
    bool is_closed;
    bool failed;
    struct error failure;
};

#endif
