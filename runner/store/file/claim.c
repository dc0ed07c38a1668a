#include "store/file/claim.h"

#include "base/map.h"
#include "base/memory.h"
#include "os/proc.h"
#include "store/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define OWNER_MAGIC "tickprof"

enum {
    MAX_ATTEMPTS = 100,
    LEASE_SECONDS = 30,      // How long another host's lock file holds after it was last renewed.
    UNSIGNED_WAIT_MS = 1000, // For the process that has created a lock file to write its name there.
    WAIT_STEP_MS = 10,
};

// The content of a lock file.
struct owner {
    char magic[8];
    uint64_t machine; // Within which the pid has its meaning; zero if unknown.
    uint64_t pid, start_ns;
    uint64_t inode; // Of the lock file itself, so that a copy of its folder is not locked.
};

// SQLite's own locks lie a gigabyte further on.
static const struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

static char *hidden_name(const char *profile_name) {
    return memory_format(".tickprof-%016" PRIx64, map_key_of_string(0, profile_name).first);
}

static uint64_t identify_machine(void) {
    char boot_id[36];
    struct stat pid_namespace;
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool is_known = read(file, boot_id, sizeof boot_id) == sizeof boot_id &&
                    stat("/proc/self/ns/pid", &pid_namespace) == 0;
    files_close(&file);
    return is_known ? map_key_of_bytes(pid_namespace.st_ino, boot_id, sizeof boot_id).first : 0;
}

static bool sign(int lock_file) {
    struct proc_stat self;
    struct stat status;
    if (fstat(lock_file, &status) != 0) return false;
    struct owner owner = {.pid = (uint64_t)getpid(), .inode = status.st_ino};
    memcpy(owner.magic, OWNER_MAGIC, sizeof owner.magic);
    if (proc_read_stat(getpid(), 0, &self)) {
        owner.machine = identify_machine();
        owner.start_ns = self.start_ns;
    }
    errno = ENOSPC;
    // An NFS client would keep the bytes to itself.
    return write(lock_file, &owner, sizeof owner) == sizeof owner && files_sync_descriptor(lock_file);
}

static bool has_live_owner(int lock_file) {
    struct owner owner;
    struct stat status;
    if (pread(lock_file, &owner, sizeof owner, 0) != sizeof owner || fstat(lock_file, &status) != 0 ||
        memcmp(owner.magic, OWNER_MAGIC, sizeof owner.magic) != 0)
        return false;
    if (!owner.machine || owner.machine != identify_machine())
        return labs(time(NULL) - status.st_mtime) < LEASE_SECONDS;
    struct proc_stat process;
    return owner.inode == status.st_ino && proc_read_stat((pid_t)owner.pid, 0, &process) &&
           process.start_ns == owner.start_ns && process.letter != 'Z';
}

static void await_signature(int lock_file) {
    char byte;
    for (int waited_ms = 0; waited_ms < UNSIGNED_WAIT_MS && pread(lock_file, &byte, 1, 0) == 0;
         waited_ms += WAIT_STEP_MS)
        usleep(WAIT_STEP_MS * 1000);
}

static bool take(struct claim *claim, int folder, char *name);

static bool fail_as_busy(void) {
    errno = EBUSY;
    return false;
}

// Removes the file that a dead owner left. Of two processes that both find it, the slower must not remove the
// faster one's new file: without locks, that takes a claim of its own.
static bool remove_stale(const struct claim *found) {
    struct claim guard = {0};
    if (!found->has_locks) await_signature(found->descriptor);
    if (has_live_owner(found->descriptor)) return fail_as_busy();
    if (!found->has_locks && !take(&guard, found->folder, memory_format("%s~", found->name))) return false;
    bool removed = !files_is_named(found->descriptor, found->folder, found->name) ||
                   unlinkat(found->folder, found->name, 0) == 0;
    claim_release(&guard);
    return removed;
}

// Fails with EAGAIN where another attempt may succeed.
static bool try_to_take(struct claim *claim) {
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    claim->descriptor = openat(claim->folder, claim->name, flags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    bool is_new = claim->descriptor >= 0;
    if (!is_new && errno != EEXIST) return false;
    if (!is_new && (claim->descriptor = openat(claim->folder, claim->name, flags)) < 0) {
        errno = errno == ENOENT ? EAGAIN : errno == EACCES ? EBUSY : errno;
        return false;
    }
    if (is_new) fchmod(claim->descriptor, S_IRUSR | S_IWUSR); // Whatever the umask.
    claim->has_locks = fcntl(claim->descriptor, F_OFD_SETLK, &first_byte) == 0;
    if (!claim->has_locks && (errno == EAGAIN || errno == EACCES)) return fail_as_busy();
    if (!is_new && !remove_stale(claim)) return false;
    if (is_new && !claim->has_locks && !sign(claim->descriptor)) {
        int cause = errno;
        unlinkat(claim->folder, claim->name, 0);
        errno = cause;
        return false;
    }
    if (is_new && files_is_named(claim->descriptor, claim->folder, claim->name)) return true;
    errno = EAGAIN;
    return false;
}

// Takes `name` over.
static bool take(struct claim *claim, int folder, char *name) {
    *claim = (struct claim){.name = name, .folder = folder};
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (try_to_take(claim)) return true;
        files_close(&claim->descriptor);
        if (errno != EAGAIN) break;
    }
    free(name);
    claim->name = NULL;
    return false;
}

bool claim_take(struct claim *claim, int folder, const char *profile_name) {
    return take(claim, folder, hidden_name(profile_name));
}

void claim_release(struct claim *claim) {
    if (!claim->name) return;
    int cause = errno;
    if (files_is_named(claim->descriptor, claim->folder, claim->name))
        unlinkat(claim->folder, claim->name, 0);
    // Closing is not enough: the descriptor may have copies, in a child too.
    struct flock unlocked = first_byte;
    unlocked.l_type = F_UNLCK;
    fcntl(claim->descriptor, F_OFD_SETLK, &unlocked);
    files_close(&claim->descriptor);
    free(claim->name);
    claim->name = NULL;
    errno = cause;
}

void claim_renew(const struct claim *claim) {
    if (claim->name && !claim->has_locks) futimens(claim->descriptor, NULL);
}

bool claim_is_intact(const struct claim *claim) {
    return !claim->name || claim->has_locks || files_is_named(claim->descriptor, claim->folder, claim->name);
}

static struct claim_state probe_lock(int profile) {
    struct flock lock = first_byte;
    bool has_locks = fcntl(profile, F_OFD_GETLK, &lock) == 0;
    return (struct claim_state){.is_held = has_locks && lock.l_type == F_WRLCK, .has_locks = has_locks};
}

bool claim_is_locked(int profile) { return probe_lock(profile).is_held; }

struct claim_state claim_probe(int profile, const char *path) {
    struct claim_state state = probe_lock(profile);
    if (state.is_held) return state;
    char *name = hidden_name(basename(path));
    char *lock_path = memory_format("%.*s%s", (int)(basename(path) - path), path, name);
    int lock_file = open(lock_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    state.is_held = lock_file >= 0 && has_live_owner(lock_file);
    files_close(&lock_file);
    free(lock_path);
    free(name);
    return state;
}
