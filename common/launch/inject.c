#include "common/launch/inject.h"

#include "common/bare/bytes.h"
#include "common/launch/proc_environ.h"

#include <elf.h>

#define ASAN "ASAN_OPTIONS="
#define ASAN_SETTING "verify_asan_link_order=0" // Or it refuses to run behind a preload.
#define MASKED_ASAN "TICKPROF_SAN="
#define TICKET "TICKPROF_TICKET="
#define PRELOAD "LD_PRELOAD="
#define END "TICKPROF_END="

_Static_assert(sizeof ASAN == sizeof MASKED_ASAN, "one name replaces the other in place");

enum { ADDED_ASAN, ADDED_TICKET, ADDED_PRELOAD, ADDED_END, ADDED };
enum { TICKET_WORDS = sizeof(struct wire_ticket) / sizeof(uint64_t) };

union ticket_words {
    struct wire_ticket ticket;
    uint64_t words[TICKET_WORDS];
};

struct variables {
    char *const *first;
    size_t count;
};

static struct variables all_of(char *const *environment) {
    struct variables all = {environment, 0};
    while (environment && environment[all.count]) all.count++;
    return all;
}

static bool is_wrapped(struct variables all) {
    if (all.count < ADDED) return false;
    char *const *added = all.first + all.count - ADDED;
    return text_after(added[ADDED_ASAN], ASAN) && text_after(added[ADDED_TICKET], TICKET) &&
           text_after(added[ADDED_PRELOAD], PRELOAD) && text_equal(added[ADDED_END], END);
}

static struct variables own_of(char *const *environment) {
    struct variables all = all_of(environment);
    return (struct variables){all.first, all.count - (is_wrapped(all) ? ADDED : 0)};
}

// The value of the program's ASAN_OPTIONS, masked or not. NULL for any other variable.
static const char *asan_value(const char *variable) {
    const char *value = text_after(variable, ASAN);
    return value ? value : text_after(variable, MASKED_ASAN);
}

static const char *value_of(struct variables variables, const char *prefix, bool last) {
    for (size_t step = 0; step < variables.count; step++) {
        const char *value = text_after(variables.first[last ? variables.count - 1 - step : step], prefix);
        if (value) return value;
    }
    return NULL;
}

const char *inject_find(char *const *environment, const char *prefix) {
    return value_of(all_of(environment), prefix, false);
}

bool inject_read_ticket(char *const *environment, struct wire_ticket *ticket) {
    struct variables all = all_of(environment);
    if (!is_wrapped(all)) return false;
    const char *digits = environment[all.count - ADDED + ADDED_TICKET] + sizeof TICKET - 1;
    union ticket_words read = {0};
    for (size_t index = 0; index < sizeof read * 2; index++) {
        char digit = digits[index];
        if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f')) return false;
        read.words[index / 16] =
            read.words[index / 16] << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    *ticket = read.ticket;
    return true;
}

size_t inject_size(char *const *environment, const struct wire_settings *settings) {
    struct variables own = own_of(environment);
    const char *preload = value_of(own, PRELOAD, true);
    size_t size = (own.count + ADDED + 1) * sizeof(char *) + sizeof ASAN ":" ASAN_SETTING + sizeof TICKET +
                  sizeof(struct wire_ticket) * 2 + sizeof PRELOAD ":" + text_length(settings->library) +
                  (preload ? text_length(preload) : 0);
    for (size_t index = 0; index < WIRE_COMPANION_COUNT; index++)
        size += text_length(settings->companions[index]) + 1;
    for (size_t index = 0; index < own.count; index++)
        if (asan_value(own.first[index]))
            size += 2 * (text_length(own.first[index]) + 1); // Masked, and in ours.
    return size;
}

// Writes NAME=THEIRS:OURS, and returns the address after its NUL.
static char *write_list(char *to, const char *prefix, const char *theirs, const char *ours) {
    to = text_append(to, prefix);
    if (theirs && *theirs) to = text_append(text_append(to, theirs), ":");
    return text_append(to, ours) + 1;
}

char **inject_wrap(void *space, char *const *environment, const struct wire_settings *settings,
                   const struct wire_ticket *ticket) {
    struct variables own = own_of(environment);
    char **wrapped = space, **added = wrapped + own.count, *end = (char *)(added + ADDED + 1);
    const char *own_asan = NULL;
    for (size_t index = 0; index < own.count; index++) {
        const char *asan = asan_value(own.first[index]);
        wrapped[index] = asan ? end : own.first[index];
        if (asan) end = text_append(text_append(end, MASKED_ASAN), asan) + 1;
        if (!own_asan) own_asan = asan;
    }

    added[ADDED_ASAN] = end;
    added[ADDED_TICKET] = write_list(end, ASAN, own_asan, ASAN_SETTING);
    end = text_append(added[ADDED_TICKET], TICKET);
    union ticket_words written = {.ticket = *ticket};
    for (size_t index = 0; index < TICKET_WORDS; index++) end = text_append_hex(end, written.words[index]);

    added[ADDED_PRELOAD] = end + 1;
    end = write_list(added[ADDED_PRELOAD], PRELOAD, value_of(own, PRELOAD, true), "") - 1;
    for (size_t index = 0; index < WIRE_COMPANION_COUNT; index++)
        if (*settings->companions[index])
            end = text_append(text_append(end, settings->companions[index]), ":");
    text_append(end, settings->library);
    added[ADDED_END] = END;
    added[ADDED] = NULL;
    return wrapped;
}

// What inject_unwrap leaves for restore_strings.
static char **unwrapped, *added_strings[ADDED];

void inject_unwrap(char **environment) {
    char **added = environment + own_of(environment).count;
    unwrapped = environment;
    bytes_copy(added_strings, added, sizeof added_strings);
    added[0] = NULL;

    // Go and others expect the auxiliary vector right after that NULL, so the gap must read as part of it.
    // This is why an even number of variables is added.
    for (size_t index = 1; index <= ADDED; index++) added[index] = (char *)AT_IGNORE;
}

extern void start_asan(void) __asm__("__asan_init") __attribute__((weak));

// AddressSanitizer would start next. It takes its options from /proc/self/environ, and must still find ours
// there.
void inject_restore_strings(void) {
    if (start_asan) start_asan();
    for (char **variable = unwrapped; *variable; variable++)
        if (text_after(*variable, MASKED_ASAN)) bytes_copy(*variable, ASAN, sizeof ASAN - 1);
    proc_environ_erase(added_strings, ADDED);
}
