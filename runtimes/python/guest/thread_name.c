#include "runtimes/python/guest/thread_name.h"

#include "common/bare/bytes.h"
#include "runtimes/python/guest/dicts.h"
#include "runtimes/python/guest/objects.h"

// threading._active, which maps handles to Thread objects. It is looked up again whenever it lacks a thread.
static _Atomic uintptr_t known_threads;

static uintptr_t find_threads(const struct python *python, const struct target_memory *memory,
                              uintptr_t interpreter) {
    uintptr_t modules = python_copy_word(memory, interpreter + python->layout.interpreter.modules);
    uintptr_t module = modules ? python_dict_by_text(python, memory, modules, "threading") : 0;
    uintptr_t globals = module ? python_copy_word(memory, module + python->layout.object.size) : 0;
    return globals ? python_dict_by_text(python, memory, globals, "_active") : 0;
}

static uintptr_t find_thread(const struct python *python, const struct target_memory *memory,
                             uintptr_t interpreter, uintptr_t handle) {
    uintptr_t known = known_threads,
              thread = known ? python_dict_by_number(python, memory, known, handle) : 0;
    if (thread) return thread;
    uintptr_t threads = find_threads(python, memory, interpreter);
    if (!threads || threads == known) return 0;
    known_threads = threads;
    return python_dict_by_number(python, memory, threads, handle);
}

size_t python_thread_name_write(const struct python *python, const struct target_memory *memory,
                                uintptr_t interpreter, uintptr_t handle, struct wire_python_entry *entries) {
    uintptr_t thread = python->hash_definition ? find_thread(python, memory, interpreter, handle) : 0;
    uintptr_t name = thread ? python_attribute(python, memory, thread, "_name") : 0;
    if (!name) return 0;
    arch_fill(entries, 0, PYTHON_THREAD_NAME_ENTRIES * sizeof *entries);
    entries->type = WIRE_PYTHON_THREAD_NAME;
    entries->text = python_copy_text(python, memory, name, entries + 1, WIRE_PYTHON_MAX_THREAD_NAME);
    return entries->text.length ? 1 + wire_python_entries_for(entries->text) : 0;
}
