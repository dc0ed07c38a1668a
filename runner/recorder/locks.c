#include "recorder/locks.h"

#include "base/memory.h"
#include "recorder/stacks.h"
#include "recorder/wait_kinds.h"

#include <string.h>

// Of a program: the locks that get a row, and those that are known at all.
enum { MAX_ROWS = 20000, MAX_KNOWN = 200000 };

static struct lock *find(const struct program *program, uint64_t address) {
    return map_get_pointer(&program->locks.by_address, MAP_KEY(address, 0));
}

// It takes the place of an earlier lock at that address.
static struct lock *add(struct program *program, uint64_t address) {
    struct lock *lock = memory_zeroed(1, sizeof *lock);
    lock->row = (struct lock_row){.program_id = program->row.id, .address = address};
    map_put_pointer(&program->locks.by_address, MAP_KEY(address, 0), lock);
    VECTOR_PUSH(&program->locks.all, lock);
    return lock;
}

static void set_origin(struct recorder *recorder, struct program *program, struct lock *lock,
                       uint64_t origin) {
    lock->origin = origin;
    uint32_t location_id = stacks_location_of_call(recorder->stacks, program->space, origin);
    if (!location_id) return;
    lock->row.stack_id = writer_intern_stack(recorder->writer, 0, location_id);
    lock->row.is_initialiser = true;
}

// A module's variables lie behind its code.
static char *variable_at(struct recorder *recorder, const struct program *program, uint64_t address) {
    const struct mapping *code = address_space_find_below(program->space, address);
    return code && code->image ? stacks_variable_name(recorder->stacks, code->image, address - code->bias)
                               : NULL;
}

struct lock *locks_get(struct recorder *recorder, struct program *program, uint64_t address,
                       uint64_t origin) {
    if (!address) return NULL;
    struct lock *lock = find(program, address);
    if (lock && origin && lock->origin && origin != lock->origin) lock = NULL;
    if (lock && lock->row.id && (lock->origin || !origin)) return lock;
    bool needs_row = !lock || !lock->row.id;
    if (needs_row && program->locks.row_count >= MAX_ROWS) {
        if ((lock = find(program, 0))) return lock;
        lock = add(program, 0);
        lock->row.name = memory_copy_string("[other locks]");
    } else {
        if (!lock) lock = add(program, address);
        if (!lock->row.name) lock->row.name = variable_at(recorder, program, address);
        if (origin) set_origin(recorder, program, lock, origin);
    }
    program->locks.row_count += needs_row;
    writer_put_lock(recorder->writer, &lock->row);
    return lock;
}

void locks_note_use(struct recorder *recorder, struct lock *lock, uint32_t stack_id) {
    if (lock->row.stack_id) return;
    lock->row.stack_id = stack_id;
    writer_put_lock(recorder->writer, &lock->row);
}

// A renaming brings no type.
void locks_on_name(struct recorder *recorder, struct program *program, const struct wire_lock_name *named) {
    const char *name = *named->name ? named->name : named->type;
    struct lock *lock = find(program, named->object);
    if (!named->object || !*name || (lock && lock->row.name && strcmp(lock->row.name, name) == 0)) return;
    if (!lock || (lock->row.id && *named->type)) {
        if (program->locks.all.count >= MAX_KNOWN) return;
        lock = add(program, named->object);
    }
    free((char *)lock->row.name);
    lock->row.name = memory_copy_string(name);
    if (*named->type) lock->is_signal = wait_kinds_is_signal(named->type);
    if (lock->row.id) writer_put_lock(recorder->writer, &lock->row);
}

void locks_free(struct program *program) {
    VECTOR_EACH (lock, &program->locks.all) {
        free((char *)(*lock)->row.name);
        free(*lock);
    }
    VECTOR_FREE(&program->locks.all);
    map_free(&program->locks.by_address);
}
