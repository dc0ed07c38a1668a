// What the files of the resolver share. Private to this folder.
#ifndef TICKPROF_RESOLVER_STATE_H
#define TICKPROF_RESOLVER_STATE_H

#include "base/map.h"
#include "base/memory.h"
#include "resolver/handed_files.h"
#include "resolver/resolver.h"

struct held_sample {
    struct event *event;
    bool is_from_hook;
};

// What /proc/PID/maps has shown, and the samples that wait for it. See mappings.h.
struct maps_reading {
    uint64_t time_ns; // Zero where there is none.
    VECTOR(struct mapping) mappings;
    VECTOR(struct held_sample) samples;
};

struct program_code {
    struct program *program;
    struct address_space *space;
    struct maps_reading reading;
    uint64_t next_reading_ns; // For unknown callers, which may be mere garbage.
    handed_file_list handed_files;
    struct running_runtime *runtimes[RUNTIME_COUNT]; // NULL until it sends an event.
    struct generated *generated;                     // NULL until it runs code without a file.
    struct moved_code *moved;           // NULL until memory that held a module's code is replaced.
    struct wire_stack_hint *stack_hint; // NULL until it has had a large stack.
    struct image *libc;                 // NULL until a hook has needed it.
    struct program_blocks *blocks;      // NULL until it tells of its heap.
    bool has_sought_moved;
    int inner_pid; // In its own namespace, where the source knows only the runner's; else zero.
};

// What own_code.h has found.
struct own_code {
    struct map seen_images, libraries; // By image.
    struct map originals;              // By libc's image and a name.
    const struct image *last_image;
    const struct library *last_library;
};

struct resolver {
    struct model *model;
    size_t slot;
    struct resolver_listener listener;
    struct image_cache *images;
    struct symbolizer *symbolizer;
    struct catalog *catalog;
    struct unwinder *unwinder;
    struct recent_stacks *recent_stacks;
    struct own_code own_code;
    VECTOR(uint64_t) readers;        // Ids of the processes that have a maps reading, oldest first.
    VECTOR(struct batch_hint) hints; // For the next answer.

    // Of the sample at hand.
    struct unwound_stack chain;
    struct merged_stack merged;
    struct merged_stack spare; // Only its room is used again.
};

// Makes it if it is new.
static inline struct program_code *program_code_of(const struct resolver *resolver, struct program *program) {
    struct program_code *code = program->slots[resolver->slot];
    if (code) return code;
    code = program->slots[resolver->slot] = memory_zeroed(1, sizeof *code);
    code->program = program;
    code->space = address_space_create();
    return code;
}

#endif
