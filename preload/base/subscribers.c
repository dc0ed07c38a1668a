#include "base/subscribers.h"

enum { MAX_SUBSCRIBERS = 32 }; // Far more than there are guests, each of which subscribes once.

static const struct host_subscriber *subscribers[MAX_SUBSCRIBERS];
static _Atomic unsigned subscriber_count;

// clang-format off
#define MEMBERS(X) \
    X(on_fork_in_child) X(on_thread_end) X(on_module) X(before_unload) X(before_unmap) X(after_readlink) \
    X(on_dlsym) X(on_getenv) X(sync_observer) X(after_tick) X(on_own_allocations) X(before_exit)
// clang-format on

// For each member, one bit for each subscriber that has it. So a hook pays only for those that want to hear
// of it.
#define DEFINE_SET(member) _Atomic uint32_t member;
static struct { MEMBERS(DEFINE_SET) } having;

static const struct host_subscriber *first_of(uint32_t set) { return subscribers[__builtin_ctz(set)]; }

void subscribers_add(const struct host_subscriber *subscriber) {
    unsigned index = subscriber_count++;
    if (index >= MAX_SUBSCRIBERS) return;
    subscribers[index] = subscriber;
#define ADD_TO_SET(member) having.member |= (uint32_t)(subscriber->member != NULL) << index;
    MEMBERS(ADD_TO_SET)
}

void subscribers_on_fork_in_child(void) {
    for (uint32_t set = having.on_fork_in_child; set; set &= set - 1) first_of(set)->on_fork_in_child();
}

void subscribers_on_thread_end(void) {
    for (uint32_t set = having.on_thread_end; set; set &= set - 1) first_of(set)->on_thread_end();
}

void subscribers_before_exit(void) {
    for (uint32_t set = having.before_exit; set; set &= set - 1) first_of(set)->before_exit();
}

void subscribers_after_tick(void) {
    for (uint32_t set = having.after_tick; set; set &= set - 1) first_of(set)->after_tick();
}

void subscribers_on_module(const struct dl_phdr_info *module) {
    for (uint32_t set = having.on_module; set; set &= set - 1) first_of(set)->on_module(module);
}

void subscribers_before_unmap(void) {
    for (uint32_t set = having.before_unmap; set; set &= set - 1) first_of(set)->before_unmap();
}

void subscribers_after_readlink(const char *path) {
    for (uint32_t set = having.after_readlink; set; set &= set - 1) first_of(set)->after_readlink(path);
}

void subscribers_on_own_allocations(bool begins) {
    for (uint32_t set = having.on_own_allocations; set; set &= set - 1)
        first_of(set)->on_own_allocations(begins);
}

uint32_t subscribers_before_unload(void) {
    uint32_t interested = 0;
    for (uint32_t set = having.before_unload; set; set &= set - 1)
        if (first_of(set)->before_unload()) interested |= set & -set;
    return interested;
}

void subscribers_after_unload(uint32_t interested) {
    for (uint32_t set = interested; set; set &= set - 1)
        if (first_of(set)->after_unload) first_of(set)->after_unload();
}

void *subscribers_on_dlsym(const char *name) {
    void *answer = NULL;
    for (uint32_t set = having.on_dlsym; set && !answer; set &= set - 1)
        answer = first_of(set)->on_dlsym(name);
    return answer;
}

const char *subscribers_on_getenv(const char *name) {
    const char *answer = NULL;
    for (uint32_t set = having.on_getenv; set && !answer; set &= set - 1)
        answer = first_of(set)->on_getenv(name);
    return answer;
}

const struct host_sync_observer *subscribers_sync_observer(void) {
    uint32_t set = having.sync_observer;
    return set ? first_of(set)->sync_observer : NULL;
}
