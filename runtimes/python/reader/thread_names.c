#include "runtimes/python/reader/thread_names.h"

#include "runtimes/python/reader/text.h"

#include <fnmatch.h>
#include <string.h>

// The name of the program, or of a thread that native code has started, says more than Python's stand-in. But
// a main thread that is renamed back must not keep its last name.
static bool is_stand_in(const struct python_thread_names *names, int tid, const char *name) {
    if (strcmp(name, "MainThread") == 0) return !map_get(&names->named, MAP_KEY(tid, 0));
    return fnmatch("Dummy-[0-9]*", name, 0) == 0;
}

size_t python_thread_names_read(struct python_thread_names *names, const struct runtime_output *output,
                                const struct runtime_sample *sample) {
    const struct wire_python_entry *entries = sample->bytes;
    size_t count = sample->size / sizeof *entries;
    if (!count || entries->type != WIRE_PYTHON_THREAD_NAME) return 0;
    if (!python_text_is_valid(entries->text) || wire_python_entries_for(entries->text) >= count) return count;

    char name[PYTHON_MAX_UTF8];
    python_text_decode(entries->text, (const uint8_t *)(entries + 1), name);
    if (*name && !is_stand_in(names, sample->tid, name)) {
        map_put(&names->named, MAP_KEY(sample->tid, 0), true);
        output->name_thread(output, sample->tid, name);
    }
    return 1 + wire_python_entries_for(entries->text);
}

void python_thread_names_free(struct python_thread_names *names) { map_free(&names->named); }
