// The right to write the profile of a given name. One process has it at a time, and it ends with the process.
//
// A claim starts as a hidden file whose name follows from the profile's. Where the file system has locks,
// that file is locked and becomes the profile, lock and all. Elsewhere it stays as a lock file that names its
// owner.
#ifndef TICKPROF_STORE_FILE_CLAIM_H
#define TICKPROF_STORE_FILE_CLAIM_H

#include <stdbool.h>

struct claim {
    char *name; // Of the hidden file. NULL in a claim that is not held.
    int folder; // The caller's.
    int descriptor;
    bool has_locks;
};

// A failure leaves its cause in errno: EBUSY if another process has the claim. Whoever succeeds must still
// ask claim_is_locked about a file that has the name already.
bool claim_take(struct claim *claim, int folder, const char *profile_name);
void claim_release(struct claim *claim);

// Tells other hosts that the owner of a lock file lives. Call it every few seconds.
void claim_renew(const struct claim *claim);

// Whether a lock file is still there.
bool claim_is_intact(const struct claim *claim);

struct claim_state {
    bool is_held;
    bool has_locks; // Without them, a writer that has them goes unseen.
};

bool claim_is_locked(int profile);

// Of the open file that has this absolute path.
struct claim_state claim_probe(int profile, const char *path);

#endif
