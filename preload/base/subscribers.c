#include "base/subscribers.h"

enum { MAX_SUBSCRIBERS = 32 }; // Far more than there are guests, each of which subscribes once.

// The slots fill in order, and the last stays empty to end the list.
static const struct host_subscriber *_Atomic subscribers[MAX_SUBSCRIBERS + 1];

void subscribers_add(const struct host_subscriber *subscriber) {
    for (size_t index = 0; index < MAX_SUBSCRIBERS; index++) {
        const struct host_subscriber *empty = NULL;
        if (atomic_compare_exchange_strong(&subscribers[index], &empty, subscriber)) return;
    }
}

void subscribers_on_fork_in_child(void) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->on_fork_in_child) subscribers[index]->on_fork_in_child();
}

void subscribers_on_thread_end(void) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->on_thread_end) subscribers[index]->on_thread_end();
}

void subscribers_on_module(const struct dl_phdr_info *module) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->on_module) subscribers[index]->on_module(module);
}

void subscribers_before_unmap(void) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->before_unmap) subscribers[index]->before_unmap();
}

void subscribers_after_readlink(const char *path) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->after_readlink) subscribers[index]->after_readlink(path);
}

uint32_t subscribers_before_unload(void) {
    uint32_t interested = 0;
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->before_unload && subscribers[index]->before_unload())
            interested |= UINT32_C(1) << index;
    return interested;
}

void subscribers_after_unload(uint32_t interested) {
    for (; interested; interested &= interested - 1) {
        const struct host_subscriber *subscriber = subscribers[__builtin_ctz(interested)];
        if (subscriber->after_unload) subscriber->after_unload();
    }
}

void *subscribers_on_dlsym(const char *name) {
    void *answer = NULL;
    for (size_t index = 0; !answer && subscribers[index]; index++)
        if (subscribers[index]->on_dlsym) answer = subscribers[index]->on_dlsym(name);
    return answer;
}

const char *subscribers_on_getenv(const char *name) {
    const char *answer = NULL;
    for (size_t index = 0; !answer && subscribers[index]; index++)
        if (subscribers[index]->on_getenv) answer = subscribers[index]->on_getenv(name);
    return answer;
}

const struct host_sync_observer *subscribers_sync_observer(void) {
    for (size_t index = 0; subscribers[index]; index++)
        if (subscribers[index]->sync_observer) return subscribers[index]->sync_observer;
    return NULL;
}
