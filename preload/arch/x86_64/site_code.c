#include "arch/site_stub.h"
#include "common/bare/bytes.h"
#include "common/bare/sys.h"

enum { SYSCALL_SIZE = 2, JUMP = 0xe9, LOAD_EAX = 0xb8, NOP = 0x90, SPIN = 0xfeeb };

struct links {
    uintptr_t before, after, go_on, done;
};

__attribute__((visibility("hidden"))) void site_stub_before(void), site_stub_after(void);
extern __attribute__((visibility("hidden"))) const char site_template[], site_template_end[],
    site_template_before[], site_template_before_end[], site_template_call[], site_template_after[],
    site_template_after_end[];

// The last byte of a trampoline says where in it the template begins.
enum { TEMPLATE_OFFSET = SITE_TRAMPOLINE_BYTES - 1 };

static struct range rooms[WIRE_MAX_SITES];
static _Atomic size_t room_count;

bool site_stub_reaches(uintptr_t site, uintptr_t trampoline) {
    return (site > trampoline ? site - trampoline : trampoline - site) < INT32_MAX - SITE_TRAMPOLINE_BYTES;
}

void site_stub_write_trampoline(uint8_t *trampoline, const struct wire_site *site) {
    uint8_t *end = bytes_copy(trampoline, site->code, site->size);
    if (site->number) {
        *end = LOAD_EAX;
        end = bytes_copy(end + 1, &(uint32_t){site->number}, sizeof(uint32_t));
    }
    while ((uintptr_t)end % sizeof(uintptr_t)) *end++ = NOP;
    trampoline[TEMPLATE_OFFSET] = (uint8_t)(end - trampoline);
    end = bytes_copy(end, site_template, (size_t)(site_template_end - site_template));
    uintptr_t go_on = site->address + site->size;
    struct links links = {(uintptr_t)site_stub_before, (uintptr_t)site_stub_after, go_on,
                          go_on + (site->number ? 0 : SYSCALL_SIZE)};
    bytes_copy(end, &links, sizeof links);
}

void site_stub_note_trampolines(struct range room) {
    if (room_count == COUNT_OF(rooms)) return;
    rooms[room_count] = room;
    room_count++;
}

// Our own instructions are shown as the start of site_stub_before, which has unwind data.
static void leave_trampoline(uint64_t *registers, const uint8_t *trampoline) {
    enum { RCX = 2 };
    const uint8_t *copy = trampoline + trampoline[TEMPLATE_OFFSET];
    const struct links *links = (const struct links *)(copy + (site_template_end - site_template));
    uintptr_t at = (uintptr_t)site_template + (registers[ARCH_REGISTER_PC] - (uintptr_t)copy);
    bool is_in_call = at >= (uintptr_t)site_template_call && at < (uintptr_t)site_template_after;
    if (at < (uintptr_t)site_template || is_in_call) {
        registers[ARCH_REGISTER_PC] = links->go_on;
        return;
    }
    bool is_past_red_zone =
        (at >= (uintptr_t)site_template_before && at < (uintptr_t)site_template_before_end) ||
        (at >= (uintptr_t)site_template_after && at < (uintptr_t)site_template_after_end);
    registers[ARCH_REGISTER_SP] -= sizeof(uintptr_t) + (is_past_red_zone ? 0 : ARCH_RED_ZONE_BYTES);
    registers[ARCH_REGISTER_PC] = (uintptr_t)site_stub_before;
    registers[RCX] = links->done;
}

void site_stub_correct_registers(uint64_t *registers) {
    uintptr_t pc = registers[ARCH_REGISTER_PC];
    for (const struct range *room = rooms, *end = rooms + room_count; room < end; room++)
        if (range_holds(*room, pc))
            leave_trampoline(registers, (const uint8_t *)(pc - (pc - room->start) % SITE_TRAMPOLINE_BYTES));
}

void site_stub_make_jump(uint8_t jump[SITE_JUMP_BYTES], uintptr_t site, uintptr_t trampoline) {
    jump[0] = JUMP;
    bytes_copy(jump + 1, &(uint32_t){(uint32_t)(trampoline - site - SITE_JUMP_BYTES)}, sizeof(uint32_t));
}

// One store within a cache line is atomic, aligned or not.
static void store_in_line(uintptr_t address, const void *bytes, size_t size) {
    uintptr_t last_word = (address | (ARCH_CACHE_LINE_BYTES - 1)) + 1 - sizeof(uint64_t);
    uintptr_t start = address < last_word ? address : last_word;
    uint64_t word = 0;
    bytes_copy(&word, (const void *)start, sizeof word);
    bytes_copy((char *)&word + (address - start), bytes, size);
    __asm__ volatile("mov %1, (%0)" : : "r"(start), "r"(word) : "memory");
}

// Across two lines, other threads spin on the first bytes while the rest is written. The system calls give
// an instruction that has been fetched the time to finish.
bool site_stub_replace(uintptr_t address, const uint8_t code[SITE_JUMP_BYTES], bool is_alone) {
    const uint16_t spin = SPIN;
    size_t room = ARCH_CACHE_LINE_BYTES - address % ARCH_CACHE_LINE_BYTES;
    if (is_alone) return bytes_copy((void *)address, code, SITE_JUMP_BYTES);
    if (room < sizeof spin) return false;
    if (room < SITE_JUMP_BYTES) {
        store_in_line(address, &spin, sizeof spin);
        SYS(getpid, 0);
        store_in_line(address + room, code + room, SITE_JUMP_BYTES - room);
        SYS(getpid, 0);
    }
    store_in_line(address, code, room < SITE_JUMP_BYTES ? room : SITE_JUMP_BYTES);
    return true;
}

bool site_stub_replace_rewritten(const struct wire_site *site, const uint8_t code[SITE_JUMP_BYTES]) {
    const uint8_t *found = (const uint8_t *)site->address;
    uint8_t whole[SITE_JUMP_BYTES + SYSCALL_SIZE] = {[SITE_JUMP_BYTES] = 0x0f, 0x05};
    bool is_jump_through_table = found[0] == 0xff && found[1] == 0x24 && found[2] == 0x25;
    if (!is_jump_through_table || site->size != SITE_JUMP_BYTES || site->code[0] != LOAD_EAX ||
        site->number || site->address % ARCH_CACHE_LINE_BYTES + sizeof whole > ARCH_CACHE_LINE_BYTES)
        return false;
    bytes_copy(whole, code, SITE_JUMP_BYTES);
    store_in_line(site->address, whole, sizeof whole);
    return true;
}
