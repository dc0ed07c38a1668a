#include "resolver/moved_code.h"

#include "base/clock.h"
#include "common/bare/range.h"
#include "resolver/moved_compare.h"

#include <string.h>
#include <sys/param.h>

// Memory that stays writable can change without a call.
#define CHECK_EVERY_NS (40 * NS_PER_MS)

enum { MAX_CHECKS = 1 << 16 };

struct moved_code {
    struct address_space *originals; // The parts of modules that are in doubt.
    struct map checks;               // By a frame's address.
    uint64_t identity;               // See moved_compare_identify.
};

struct check {
    struct comparison comparison;
    uint64_t next_ns;
};

static void forget_checks(struct moved_code *moved) {
    MAP_EACH (entry, &moved->checks) free(entry->pointer);
    map_free(&moved->checks);
}

bool moved_code_is_module(const struct mapping *mapping) {
    return mapping && mapping->image && (!image_problem(mapping->image) || *image_build_id(mapping->image));
}

void moved_code_add_original(struct program_code *code, const struct mapping *original, uint64_t time_ns) {
    if (!code->moved) {
        code->moved = memory_zeroed(1, sizeof *code->moved);
        code->moved->originals = address_space_create();
        code->moved->identity = moved_compare_identify(process_outer_pid(code->program->process));
    }
    address_space_add(code->moved->originals, original, time_ns);
    address_space_add(code->space, original, time_ns);
    forget_checks(code->moved);
}

static void end_doubt(struct program_code *code, uint64_t start, uint64_t end) {
    const struct mapping *next = code->moved ? address_space_find_from(code->moved->originals, start) : NULL;
    if (!next || next->start >= end) return;
    address_space_remove(code->moved->originals, start, end, 0);
    address_space_forget(code->moved->originals, UINT64_MAX);
    forget_checks(code->moved);
}

// The first part of [start, end) that is a module's, or was until other code was found there.
static bool find_original(const struct program_code *code, uint64_t start, uint64_t end,
                          struct mapping *part) {
    const struct mapping *found = address_space_find_from(code->space, start);
    while (found && found->start < end && !moved_code_is_module(found))
        found = address_space_find_from(code->space, found->end);
    const struct mapping *doubted =
        code->moved ? address_space_find_from(code->moved->originals, start) : NULL;
    if (!found || (doubted && doubted->start <= MAX(found->start, start))) found = doubted;
    if (!found || found->start >= end) return false;
    *part = (struct mapping){MAX(found->start, start), MIN(found->end, end), found->bias, found->image};
    return part->start < part->end;
}

// A copy of the whole file is a module in its own right, but is better known by the first one's path.
static bool may_be_copy(const struct mapping *mapping, const struct mapping *original) {
    if (!moved_code_is_module(mapping)) return true;
    const char *build_id = image_build_id(mapping->image);
    return mapping->image != original->image && mapping->bias == original->bias && *build_id &&
           strcmp(build_id, image_build_id(original->image)) == 0;
}

void moved_code_add_mapping(struct program_code *code, const struct mapping *mapping, uint64_t time_ns) {
    struct mapping rest = *mapping, part;
    while (find_original(code, rest.start, rest.end, &part) && may_be_copy(mapping, &part)) {
        moved_code_add_original(code, &part, time_ns);
        address_space_add(code->space, &(struct mapping){rest.start, part.start, rest.bias, rest.image},
                          time_ns);
        rest.start = part.end;
    }
    end_doubt(code, rest.start, rest.end);
    address_space_add(code->space, &rest, time_ns);
}

// The preload reports an unloaded module by its exact range. The loader itself unmaps the data with the code.
static bool is_only_code(const struct mapping *part, uint64_t start, uint64_t end) {
    uint64_t code_start, code_end;
    if (start != page_start(start) || end != page_start(end) ||
        !image_find_code(part->image, part->start - part->bias, &code_start, &code_end))
        return false;
    return start > code_start + part->bias || end <= page_end(code_end + part->bias);
}

void moved_code_remove_mapping(struct program_code *code, uint64_t start, uint64_t end, uint64_t time_ns) {
    uint64_t rest = start;
    for (struct mapping part; find_original(code, rest, end, &part) && is_only_code(&part, start, end);
         rest = part.end) {
        address_space_remove(code->space, rest, part.start, time_ns);
        moved_code_add_original(code, &part, time_ns);
    }
    end_doubt(code, rest, end);
    address_space_remove(code->space, rest, end, time_ns);
}

// Samples lag behind, so the process may be in its next program by now.
static bool is_superseded(const struct moved_code *moved, int pid) {
    uint64_t identity = moved->identity ? moved_compare_identify(pid) : 0;
    return identity && identity != moved->identity;
}

// True where the address space has changed.
static bool check_frame(struct resolver *resolver, struct program_code *code,
                        const struct unwound_frame *frame, bool is_exact, uint64_t time_ns) {
    struct moved_code *moved = code->moved;
    const struct mapping *original = address_space_find(moved->originals, frame->address, UINT64_MAX);
    struct check *check = original ? map_get_pointer(&moved->checks, MAP_KEY(frame->address, 0)) : NULL;
    if (!original || (check && time_ns < check->next_ns)) return false;
    if (!check) {
        check = memory_zeroed(1, sizeof *check);
        check->comparison = moved_compare_begin(resolver->symbolizer, original, frame->address, is_exact);
        map_put_pointer(&moved->checks, MAP_KEY(frame->address, 0), check);
    }
    check->next_ns = time_ns + CHECK_EVERY_NS;
    int pid = process_outer_pid(code->program->process);
    enum likeness likeness = moved_compare(&check->comparison, original, pid);
    if (likeness == LIKENESS_UNKNOWN || (likeness == LIKENESS_SAME) == moved_code_is_module(frame->mapping) ||
        is_superseded(moved, pid))
        return false;
    struct mapping function = {check->comparison.start, check->comparison.end, 0, NULL};
    if (likeness == LIKENESS_SAME) function.image = original->image, function.bias = original->bias;
    address_space_add(code->space, &function, time_ns);
    return true;
}

bool moved_code_check(struct resolver *resolver, struct program_code *code,
                      const struct unwound_stack *native, uint64_t time_ns) {
    for (size_t index = 0; code->moved && index < native->frames.count; index++) {
        const struct unwound_frame *frame = &native->frames.items[index];
        if (check_frame(resolver, code, frame, index == 0 || frame[-1].is_signal_frame, time_ns)) return true;
    }
    if (code->moved && code->moved->checks.count > MAX_CHECKS) forget_checks(code->moved);
    return false;
}

void moved_code_fork(const struct program_code *parent, struct program_code *child) {
    moved_code_free(child);
    if (!parent->moved) return;
    child->moved = memory_zeroed(1, sizeof *child->moved);
    child->moved->originals = address_space_fork(parent->moved->originals);
    child->moved->identity = parent->moved->identity;
}

void moved_code_free(struct program_code *code) {
    if (!code->moved) return;
    forget_checks(code->moved);
    address_space_free(code->moved->originals);
    free(code->moved);
    code->moved = NULL;
}
