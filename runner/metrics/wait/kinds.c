#include "metrics/wait/kinds.h"

#include <ctype.h>
#include <string.h>

#define CALL_ENTRY(name, kind) {#name, WAIT_##kind},
static const struct {
    const char *name;
    enum wait_kind kind;
} calls[] = {WIRE_CALLS(CALL_ENTRY)};

const char *wait_kinds_name_of(enum wire_call call) {
    if (call == WIRE_CALL_futex_lock) return calls[WIRE_CALL_futex_wait].name;
    return calls[call == WIRE_CALL_gil_tick ? WIRE_CALL_gil_hold : call].name;
}

enum wait_kind wait_kinds_of(enum wire_call call) { return calls[call].kind; }

// At the start of a word, so that "block" and "clock" are no locks.
static bool has_word(const char *text, const char *const *words) {
    for (; *words; words++)
        for (const char *found = text; (found = strcasestr(found, *words)); found++)
            if (found == text || !isalpha((unsigned char)found[-1]) || isupper((unsigned char)*found))
                return true;
    return false;
}

bool wait_kinds_judge_futex(const char *function, enum wait_kind *kind) {
    static const char *const conditions[] = {"cond", NULL};
    static const char *const locks[] = {"mutex", "lock", "rwlock", "contended", NULL};
    static const char *const signals[] = {"park", "barrier", "latch", "semaphore", "future", "once", NULL};
    bool is_lock = !has_word(function, conditions) && has_word(function, locks);
    if (!is_lock && !has_word(function, conditions) && !has_word(function, signals)) return false;
    *kind = is_lock ? WAIT_FUTEX_LOCK : WAIT_FUTEX;
    return true;
}

bool wait_kinds_is_signal(const char *type) {
    static const char *const signals[] = {"barrier", "scheduler", "cond", "queue", "join",
                                          "event",   "sema",      "wait", NULL};
    return has_word(type, signals);
}
