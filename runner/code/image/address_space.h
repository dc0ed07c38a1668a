// Which code one program had mapped, where and when.
//
// The runner often hears of a mapping only after samples in it, but hears of its end promptly. So a mapping
// has an end time and no start time: it holds from the end of the previous one at that address.
#ifndef TICKPROF_CODE_IMAGE_ADDRESS_SPACE_H
#define TICKPROF_CODE_IMAGE_ADDRESS_SPACE_H

#include "code/image/image.h"

struct mapping {
    uint64_t start, end;
    uint64_t bias;       // Address in the process, less address in the image.
    struct image *image; // NULL for code that no file backs.
};

struct address_space;

struct address_space *address_space_create(void);
struct address_space *address_space_fork(const struct address_space *parent); // Its live mappings.
void address_space_free(struct address_space *space);

// Retains the image. Live mappings in the way end at `time_ns`, unless they are of the same image and bias.
void address_space_add(struct address_space *space, const struct mapping *mapping, uint64_t time_ns);

// Ends at `time_ns` what is live in [start, end); the rest of a mapping that is cut lives on.
void address_space_remove(struct address_space *space, uint64_t start, uint64_t end, uint64_t time_ns);

// NULL where nothing is known. UINT64_MAX asks for what is live. The result lasts until the space changes.
const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
                                         uint64_t time_ns);

// The last live mapping that ends by that address, or NULL.
const struct mapping *address_space_find_below(const struct address_space *space, uint64_t address);

// The first live mapping that holds that address or lies above it, or NULL.
const struct mapping *address_space_find_from(const struct address_space *space, uint64_t address);

// Drops mappings that ended before `time_ns`: the caller will ask about no earlier time.
void address_space_forget(struct address_space *space, uint64_t time_ns);

#endif
