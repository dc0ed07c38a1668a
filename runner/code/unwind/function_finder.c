#include "code/unwind/function_finder.h"

#include "base/memory.h"
#include "code/image/contents.h"
#include "code/unwind/arch/derive.h"

#include <sys/param.h>

enum { CHUNK_BYTES = 16384 }; // Code is read in these units, so that a huge stretch costs no more.

static void narrow(struct frame_range *range, uint64_t start, uint64_t end) {
    range->start = MAX(range->start, start);
    range->end = MIN(range->end, end);
}

// All the code around the address that no unwind data describes, within its section.
static bool find_stretch(struct image *image, const struct image_contents *contents, uint64_t address,
                         struct frame_range *stretch) {
    uint64_t start, end;
    if (!image_find_code(image, address, &start, &end)) return false;
    *stretch = frame_ranges_gap(&contents->ranges, address);
    narrow(stretch, start, end);
    struct frame_range gap = frame_ranges_gap(&image_debug_frame(image)->ranges, address);
    narrow(stretch, gap.start, gap.end);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR)) continue;
        const uint64_t edges[] = {header.sh_addr, header.sh_addr + header.sh_size};
        for (size_t i = 0; i < COUNT_OF(edges); i++)
            narrow(stretch, edges[i] <= address ? edges[i] : 0, edges[i] > address ? edges[i] : UINT64_MAX);
    }
    return true;
}

// Of the chunk that holds the address.
static const address_list *find_starts(struct function_finder *finder, struct image *image,
                                       struct frame_range stretch, uint64_t address) {
    struct frame_range chunk = stretch;
    narrow(&chunk, address - address % CHUNK_BYTES, (address | (CHUNK_BYTES - 1)) + 1);
    struct map_key key = MAP_KEY((uintptr_t)image, chunk.start);
    address_list *starts = map_get_pointer(&finder->chunks, key);
    if (starts) return starts;
    starts = memory_zeroed(1, sizeof *starts);
    struct code_reader code = {.image = image};
    derive_function_starts(&code, stretch, chunk, starts);
    code_reader_free(&code);
    if (!starts->count) VECTOR_PUSH(starts, chunk.start); // So no search goes beyond the next chunk.
    map_put_pointer(&finder->chunks, key, starts);
    return starts;
}

bool function_finder_find(struct function_finder *finder, struct image *image, uint64_t address,
                          struct frame_range *function) {
    const struct image_contents *contents = image_contents(image);
    if (!contents || frame_ranges_find(&contents->ranges, address)) return false;
    const struct frame_range *described = frame_ranges_find(&image_debug_frame(image)->ranges, address);
    if (described) *function = *described;
    struct frame_range stretch;
    if (described || !find_stretch(image, contents, address, &stretch)) return described != NULL;

    const address_list *starts = find_starts(finder, image, stretch, address);
    size_t started = VECTOR_COUNT_LEADING(start, starts, *start <= address);
    uint64_t first = address - address % CHUNK_BYTES, last = first + CHUNK_BYTES - 1;
    *function = stretch;
    if (started) {
        function->start = starts->items[started - 1];
    } else if (first > stretch.start) {
        const address_list *before = find_starts(finder, image, stretch, first - 1);
        function->start = before->items[before->count - 1];
    }
    if (started < starts->count)
        function->end = starts->items[started];
    else if (last < stretch.end - 1)
        function->end = find_starts(finder, image, stretch, last + 1)->items[0];
    return true;
}

void function_finder_free(struct function_finder *finder) {
    MAP_EACH (entry, &finder->chunks) {
        VECTOR_FREE((address_list *)entry->pointer);
        free(entry->pointer);
    }
    map_free(&finder->chunks);
}
