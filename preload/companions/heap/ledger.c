#include "companions/heap/ledger.h"

void ledger_start(const struct host *host) { (void)host; }
void ledger_freeing(const void *block) { (void)block; }
struct ledger_block ledger_take(const void *block) {
    return (void)block, (struct ledger_block){0};
}
void ledger_put_back(const void *block, struct ledger_block taken) { (void)block, (void)taken; }
void ledger_freed(struct ledger_block taken) { (void)taken; }
uint64_t ledger_mapped(uintptr_t address, size_t size, struct ledger_site site) {
    return (void)address, (void)size, (void)site, 0;
}
void ledger_unmapped(uint64_t id, size_t size, bool is_last) { (void)id, (void)size, (void)is_last; }
void ledger_observe(ledger_observer *observer) { (void)observer; }
