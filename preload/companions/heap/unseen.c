#include "companions/heap/unseen.h"

#include "common/bare/slot.h"

enum { SENT_BITS = 8 };

static const struct host *host;
static _Atomic uint64_t sent_keys[1 << SENT_BITS];

void unseen_start(const struct host *given) { host = given; }

void unseen_report(enum wire_unseen_sign sign, const void *code) {
    uint64_t key = (uintptr_t)code * WIRE_UNSEEN_SIGN_COUNT + sign;
    _Atomic uint64_t *sent = &sent_keys[slot_of_key(key, SENT_BITS)];
    struct wire_unseen *record =
        *sent == key || host->is_borrowed() ? NULL : host->claim(WIRE_HEAP_UNSEEN, sizeof *record);
    if (!record) return;
    record->sign = (struct wire_sign){sign, (uintptr_t)code};
    host->publish(&record->record);
    *sent = key;
}
