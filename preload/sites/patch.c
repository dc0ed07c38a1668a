#include "sites/patch.h"

#include <sys/mman.h>

enum { READ_AND_RUN = PROT_READ | PROT_EXEC };

static struct patch {
    uintptr_t address;
    struct range text;
    uint8_t *trampoline;
    _Atomic bool is_on;
} patches[WIRE_MAX_SITES];
static _Atomic size_t patch_count;

static bool bytes_equal(const uint8_t *one, const uint8_t *other, size_t size) {
    while (size && one[size - 1] == other[size - 1]) size--;
    return !size;
}

static struct patch *find(uintptr_t address) {
    for (struct patch *patch = patches; patch < patches + patch_count; patch++)
        if (patch->address == address) return patch;
    return NULL;
}

// Below the code, since the heap may grow above it. Where a hint is taken the kernel picks another place,
// which for a library is mostly near enough.
static uint8_t *map_near(struct range text, size_t size) {
    for (uintptr_t distance = 1 << 20; distance <= 1 << 30 && distance < text.start; distance <<= 5) {
        long room = SYS(mmap, text.start - distance, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room < 0) break;
        if (site_stub_reaches(text.start, room + size) && site_stub_reaches(text.end, room))
            return (uint8_t *)room;
        SYS(munmap, room, size);
    }
    return NULL;
}

static bool is_new(const struct wire_site *site) { return !find(site->address); }

static void make_trampolines(const struct wire_site *sites, size_t count, struct range text) {
    size_t wanted = 0, total = patch_count;
    for (size_t index = 0; index < count; index++) wanted += is_new(&sites[index]);
    size_t size = page_end(wanted * SITE_TRAMPOLINE_BYTES);
    uint8_t *room = wanted && total + wanted <= COUNT_OF(patches) ? map_near(text, size) : NULL, *next = room;
    if (!room) return;
    for (const struct wire_site *site = sites; site < sites + count; site++) {
        if (!is_new(site)) continue;
        site_stub_write_trampoline(next, site);
        patches[total++] = (struct patch){site->address, text, next, false};
        next += SITE_TRAMPOLINE_BYTES;
    }
    if (SYS(mprotect, room, size, READ_AND_RUN) != 0) {
        SYS(munmap, room, size);
        return;
    }
    site_stub_note_trampolines((struct range){(uintptr_t)room, (uintptr_t)next});
    patch_count = total;
}

// The whole mapping, so that the kernel need not split it.
static bool protect(struct range text, int protection) {
    return SYS(mprotect, text.start, text.end - text.start, protection) == 0;
}

static bool turn_on(const struct wire_site *site, bool is_alone) {
    struct patch *patch = find(site->address);
    if (!patch || patch->is_on) return patch;
    if (site->is_two_part && !is_alone) return false;
    uint8_t jump[SITE_JUMP_BYTES];
    site_stub_make_jump(jump, site->address, (uintptr_t)patch->trampoline);
    patch->is_on = bytes_equal(site->code, (const uint8_t *)site->address, site->size)
                       ? site_stub_replace(site->address, jump, is_alone)
                       : site_stub_replace_rewritten(site, jump);
    return patch->is_on;
}

static bool patch_mapping(const struct wire_site *sites, size_t count, bool is_alone) {
    struct range text = {sites->text_start, sites->text_end};
    make_trampolines(sites, count, text);
    if (!protect(text, READ_AND_RUN | PROT_WRITE)) return false;
    bool has_all = true;
    for (size_t index = 0; index < count; index++)
        has_all &= turn_on(&sites[index], is_alone) || !sites[index].is_for_signals;
    protect(text, READ_AND_RUN);
    return has_all;
}

bool patch_sites(const struct wire_site *sites, size_t count, bool is_alone) {
    bool has_all = true;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sites[end].text_start == sites[first].text_start) end++;
        has_all &= patch_mapping(sites + first, end - first, is_alone);
    }
    return has_all;
}

void patch_undo(void) {
    struct range writable = {0};
    for (struct patch *patch = patches; patch < patches + patch_count; patch++) {
        if (!patch->is_on) continue;
        if (patch->text.start != writable.start) {
            if (writable.start) protect(writable, READ_AND_RUN);
            writable = protect(patch->text, READ_AND_RUN | PROT_WRITE) ? patch->text : (struct range){0};
        }
        if (writable.start) patch->is_on = !site_stub_replace(patch->address, patch->trampoline, false);
    }
    if (writable.start) protect(writable, READ_AND_RUN);
}

void patch_abandon(struct range range) {
    for (struct patch *patch = patches; patch < patches + patch_count; patch++)
        if (range_overlaps(patch->text, range)) patch->is_on = false;
}

void patch_add_call(uint16_t number) { site_handlers.calls[number / 64] |= UINT64_C(1) << number % 64; }

void patch_choose_calls(const uint16_t *numbers, size_t count) {
    for (size_t word = 0; word < WIRE_SYSCALL_WORDS; word++) site_handlers.calls[word] = 0;
    for (size_t index = 0; index < count; index++) patch_add_call(numbers[index]);
}
