// Looks things up in dictionaries and objects that another thread may be changing or freeing. So every read
// is the kernel's copy, and a result is only a candidate. Zero means that there is none, or that it cannot be
// read.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_DICTS_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_DICTS_H

#include "runtimes/python/guest/interpreter.h"
#include "runtimes/python/wire.h"

// `key` is ASCII, and short.
uintptr_t python_dict_by_text(const struct python *python, const struct target_memory *memory, uintptr_t dict,
                              const char *key);

// `key` is below 2 to the 61st, and so is its own hash.
uintptr_t python_dict_by_number(const struct python *python, const struct target_memory *memory,
                                uintptr_t dict, uint64_t key);

// One of the object's own, not of its class.
uintptr_t python_attribute(const struct python *python, const struct target_memory *memory, uintptr_t object,
                           const char *name);

// As many of a string's characters as fit. The length is zero where it is no string.
struct wire_python_text python_copy_text(const struct python *python, const struct target_memory *memory,
                                         uintptr_t string, void *to, size_t room);

#endif
