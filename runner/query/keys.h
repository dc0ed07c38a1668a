// What samples can be grouped and filtered by. Keys of code describe a frame, and keys of context a thread.
#ifndef TICKPROF_QUERY_KEYS_H
#define TICKPROF_QUERY_KEYS_H

#include "base/map.h"
#include "query/report.h"

// Bits of a set, in the order in which they are shown.
enum key {
    KEY_RANK = 1 << 0,
    KEY_COMMAND = 1 << 1,
    KEY_PROCESS = 1 << 2,
    KEY_THREAD = 1 << 3,
    KEY_TASK = 1 << 4, // As a group, the innermost; for a filter, any that was open.
    KEY_MODE = 1 << 5, // The report must have been loaded with `uses_mode_key`.
    KEY_MODULE = 1 << 6,
    KEY_FILE = 1 << 7,
    KEY_LINE = 1 << 8,
    KEY_FUNCTION = 1 << 9,
    KEY_STACK = 1 << 10, // For filters alone: any function on the stack.

    KEYS_OF_CONTEXT = KEY_RANK | KEY_COMMAND | KEY_PROCESS | KEY_THREAD | KEY_TASK | KEY_MODE,
    KEYS_OF_CODE = KEY_MODULE | KEY_FILE | KEY_LINE | KEY_FUNCTION,
    KEYS_OF_FUNCTIONS = KEY_LINE | KEY_FUNCTION, // Their groups lie within one function.
    KEYS_OF_GROUPS = KEYS_OF_CONTEXT | KEYS_OF_CODE,
};

#define KEYS_EACH(key, set) for (unsigned rest_ = (set), (key); ((key) = rest_ & -rest_); rest_ -= (key))

// A frame for keys of code, or a thread, a task and a mode, of which the last two may be 0, for keys of
// context.
struct subject {
    const struct profile_frame *frame;
    uint32_t thread_id, task_id;
    enum cpu_mode mode;
};

struct subject key_subject_of(const struct report *report, const struct bucket *bucket);

const char *key_name(enum key key);

// One of the `allowed` keys, in any case; or zero, with an error that names `option` and the nearest.
enum key key_parse(const char *word, unsigned allowed, const char *option, struct error *error);

// Equal for subjects that agree in all of these keys.
struct map_key keys_identity(const struct report *report, unsigned keys, struct subject subject);

// A subject's values in one phrase. The caller frees it.
char *keys_label(const struct report *report, unsigned keys, struct subject subject);

// Adds each spelling of a subject's value that a pattern may match.
void key_list_spellings(const struct report *report, enum key key, struct subject subject, string_list *list);

// The source file of a frame, or else of its function; or 0.
uint32_t key_file_id(const struct report *report, const struct profile_frame *frame);

#endif
