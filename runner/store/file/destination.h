// The name on disk that a profile is written to. The file is begun under a hidden name and gets its own in
// one step, so that name never has anything but a readable profile.
#ifndef TICKPROF_STORE_FILE_DESTINATION_H
#define TICKPROF_STORE_FILE_DESTINATION_H

#include "base/error.h"
#include "store/file/claim.h"
#include "store/file/footprint.h"

// A zeroed one is closed.
struct destination {
    char *path;        // Absolute, so that SQLite takes it for nothing but a file name.
    char *staged_path; // Where the file is until it is published; then NULL.
    int folder;        // Opened with O_PATH.
    int descriptor;    // Closing it drops SQLite's locks too.
    int replaced;      // The file that had the name, or -1.
    int reserve;       // A nameless file that holds disk space back, or -1.
    bool is_shared;    // As in connection_open_live.
    struct claim claim;
    struct footprint footprint; // From publication on.
};

// Claims the name, and creates an empty file at `staged_path`. A failure leaves nothing to close, and errno
// is EEXIST if the name is taken or EBUSY if it is claimed.
bool destination_claim(struct destination *destination, const char *name, bool replace, struct error *error);

// Gives the file, which SQLite must have closed, its name. A failure leaves its cause in errno.
bool destination_publish(struct destination *destination);

// Takes a published file away again, and puts back the one that it replaced unless that was let go.
void destination_withdraw(struct destination *destination);
void destination_let_go_of_replaced(struct destination *destination);

void destination_hold_reserve(struct destination *destination);
void destination_release_reserve(struct destination *destination);

// Call it when SQLite has made or removed files beside the published one.
void destination_note_files(struct destination *destination);

// Whether the published files still have their names, and nobody else has written to them.
bool destination_is_intact(const struct destination *destination);

// Makes the published file, and its name, survive a power cut. A failure leaves its cause in errno.
bool destination_sync(const struct destination *destination);

// Removes a file that was never published.
void destination_close(struct destination *destination);

#endif
