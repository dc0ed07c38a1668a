#include "code/data_files.h"

#include "transport/pool.h"
#include "transport/record.h"

#include <fcntl.h>

enum { LEAST_BYTES = 16 << 10 }; // A smaller file that soon goes takes no time to speak of.

// Those that the runner has been told of, so that other calls to munmap send nothing. A free one has no
// start.
static struct { _Atomic uintptr_t start, end; } told[64];
static _Atomic bool has_told;

// An empty path says that the range holds no file any more.
static void send(struct range range, const char *path) {
    struct wire_code *sent = record_claim_detail(WIRE_CODE_ADD, sizeof *sent + text_length(path) + 1);
    if (!sent) return;
    *sent = (struct wire_code){
        .record = sent->record, .start = range.start, .end = range.end, .kind = WIRE_CODE_DATA};
    text_append((char *)(sent + 1), path);
    record_publish(&sent->record);
}

static bool remember(struct range range) {
    has_told = true;
    for (size_t index = 0; index < COUNT_OF(told); index++) {
        uintptr_t none = 0;
        if (!atomic_compare_exchange_strong(&told[index].start, &none, range.start)) continue;
        told[index].end = range.end;
        return true;
    }
    return false;
}

__attribute__((noinline)) static void send_file(struct range range, int descriptor) {
    char link[32], path[1024];
    text_append_decimal(text_append(link, "/proc/self/fd/"), (uint32_t)descriptor);
    long length = SYS(readlinkat, AT_FDCWD, link, path, sizeof path);
    if (length <= 0 || length == sizeof path) return;
    path[length] = '\0';
    send(range, path);
}

void data_files_add(struct range range, int descriptor) {
    if (data_files_are_wanted() && range.end - range.start >= LEAST_BYTES && pool_takes_samples() &&
        remember(range))
        send_file(range, descriptor);
}

void data_files_remove(struct range range) {
    if (!has_told) return;
    bool overlaps = false;
    for (size_t index = 0; index < COUNT_OF(told); index++) {
        struct range file = {told[index].start, told[index].end};
        if (!file.start || !range_overlaps(range, file)) continue;
        overlaps = true;
        if (range.start > file.start || range.end < file.end) continue;
        told[index].end = 0;
        told[index].start = 0;
    }
    if (overlaps) send(range, "");
}
