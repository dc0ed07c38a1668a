// Well-known code whose unwind data is missing or misleading. Addresses are those of a readable image.
#ifndef TICKPROF_CODE_UNWIND_LANDMARKS_H
#define TICKPROF_CODE_UNWIND_LANDMARKS_H

#include "code/image/contents.h"
#include "code/unwind/rule.h"

// In glibc's __start_context, where a makecontext function returns to.
bool landmark_is_context_start(struct image *image, uint64_t address);

// The functions at the bottom of a goroutine's or a Go thread's stack.
void landmark_read_go_roots(struct frame_ranges *roots, const struct image_contents *contents);

// Whether this is CPython, whose perf trampolines have a frame of two words and no frame pointer.
bool landmark_is_python(const struct image_contents *contents);

// RULE_ROOT, RULE_STUB, RULE_GO or RULE_NONE.
enum rule_kind landmark_kind_without_unwind_data(const struct image_contents *contents, uint64_t address);

// Whether a call instruction ends at this address. Where the file has gone: whether a function holds it.
bool landmark_follows_call(struct image *image, uint64_t address);

#endif
