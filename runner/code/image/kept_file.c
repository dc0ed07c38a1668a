#include "code/image/kept_file.h"

#include "base/memory.h"
#include "code/image/elf_fetch.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_COPY_BYTES = 2 << 20, MAX_COPIED_BYTES = 32 << 20, MAX_HELD = 256, SHARE_OF_DESCRIPTORS = 8 };

struct kept_file {
    struct file_identity identity;
    char *copy; // NULL where the descriptor is held.
    int descriptor;
    struct file file; // Open from kept_file_begin on.
};

static uint64_t copied_bytes, held_count;

static bool copy_file(struct kept_file *kept, struct file *file) {
    uint64_t size = kept->identity.size;
    if (size > MAX_COPY_BYTES || copied_bytes + size > MAX_COPIED_BYTES) return false;
    char *copy = memory_resize(NULL, size, 1);
    if (file_read(file, copy, size, 0) != (ssize_t)size || !file_has_identity(file, &kept->identity)) {
        free(copy);
        return false;
    }
    kept->copy = copy;
    copied_bytes += size;
    return true;
}

static bool hold_file(struct kept_file *kept, int descriptor) {
    struct rlimit files;
    if (held_count >= MAX_HELD || getrlimit(RLIMIT_NOFILE, &files) != 0 ||
        held_count >= files.rlim_cur / SHARE_OF_DESCRIPTORS)
        return false;
    kept->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    held_count += kept->descriptor >= 0;
    return kept->descriptor >= 0;
}

struct kept_file *kept_file_create(struct file *file) {
    struct kept_file kept = {.identity = file->status.identity, .descriptor = -1};
    bool is_kept = copy_file(&kept, file) || hold_file(&kept, file->descriptor);
    return is_kept ? memory_copy(&kept, sizeof kept) : NULL;
}

void kept_file_free(struct kept_file *kept) {
    if (!kept) return;
    if (kept->copy) {
        copied_bytes -= kept->identity.size;
    } else {
        file_close(&kept->file);
        close(kept->descriptor);
        held_count--;
    }
    free(kept->copy);
    free(kept);
}

Elf *kept_file_begin(struct kept_file *kept) {
    if (kept->copy) return elf_memory(kept->copy, kept->identity.size);
    file_close(&kept->file);
    return file_open_location(&kept->file, kept->descriptor) &&
                   file_has_identity(&kept->file, &kept->identity)
               ? elf_fetch_headers(&kept->file)
               : NULL;
}

int kept_file_descriptor(const struct kept_file *kept) { return kept->descriptor; }
