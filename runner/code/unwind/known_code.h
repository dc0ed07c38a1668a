// Well-known code whose unwind data is missing or misleading. Addresses are those of a readable image.
#ifndef TICKPROF_CODE_UNWIND_KNOWN_CODE_H
#define TICKPROF_CODE_UNWIND_KNOWN_CODE_H

#include "code/image/contents.h"
#include "code/image/image.h"
#include "code/unwind/rule.h"

// In glibc's __start_context, where a makecontext function returns to.
bool known_code_is_context_start(struct image *image, uint64_t address);

// Whether a function begins at this return address, and no call ends there.
bool known_code_is_planted(struct image *image, uint64_t address);

bool known_code_is_go(const struct image_contents *contents);

// Whether this is CPython's interpreter.
bool known_code_is_python(const struct image_contents *contents);

// Whether it has V8's builtins, which do not keep to the ABI's way of calling. Deno exports only Node-API.
bool known_code_is_v8(const struct image_contents *contents);

bool known_code_is_plt(const struct image_contents *contents, uint64_t address);

// RULE_ROOT, RULE_STUB or RULE_NONE.
enum rule_kind known_code_kind_without_unwind_data(const struct image_contents *contents, uint64_t address);

// Whether a call instruction ends at this address. Where the file has gone: whether a function holds it.
bool known_code_follows_call(struct image *image, uint64_t address);

#endif
