#include "domain/analysis.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

// Of the names for one analysis, which stand together, the first is its own.
static const struct {
    const char *name;
    analysis_set set;
} known[] = {
    {"hotspots", 0},
    {"threading", ANALYSIS_THREADING},
    {"concurrency", ANALYSIS_THREADING},
    {"locksandwaits", ANALYSIS_THREADING},
    {"memory", ANALYSIS_MEMORY},
    {"memory-consumption", ANALYSIS_MEMORY},
    {"memory-access", ANALYSIS_ACCESS},
    {"snapshot", ANALYSIS_SNAPSHOT},
    {"performance-snapshot", ANALYSIS_SNAPSHOT},
    {"advanced-hotspots", ANALYSIS_CYCLES},
    {"uarch-exploration", ANALYSIS_UARCH},
    {"general-exploration", ANALYSIS_UARCH},
};

static bool add_named(const char *name, size_t length, analysis_set *set) {
    for (size_t index = 0; index < COUNT_OF(known); index++) {
        if (strlen(known[index].name) != length || strncasecmp(name, known[index].name, length) != 0)
            continue;
        *set |= known[index].set;
        return true;
    }
    return false;
}

// Adds the names to `set`, up to the first that is unknown. Returns a copy of that one, or NULL.
static char *add_names(const char *names, analysis_set *set) {
    do {
        const char *name = names + strspn(names, " ");
        size_t length = strcspn(name, ",");
        names = name + length;
        while (length && name[length - 1] == ' ') length--;
        if (!add_named(name, length, set)) return memory_format("%.*s", (int)length, name);
    } while (*names++);
    return NULL;
}

bool analysis_parse(const char *names, analysis_set *set) {
    analysis_set found = 0;
    char *unknown = add_names(names, &found);
    if (unknown) {
        free(unknown);
        return false;
    }
    *set = found;
    return true;
}

char *analysis_find_unknown(const char *names) { return add_names(names, &(analysis_set){0}); }

const char *analysis_name(size_t index) {
    for (size_t row = 0; row < COUNT_OF(known); row++) {
        bool is_alias = row > 0 && known[row].set == known[row - 1].set;
        if (!is_alias && index-- == 0) return known[row].name;
    }
    return NULL;
}

char *analysis_format(analysis_set set) {
    if (!set) return memory_copy_string(known[0].name);
    struct memory_stream text;
    memory_stream_open(&text);
    const char *separator = "";
    for (size_t index = 0; index < COUNT_OF(known); index++) {
        if (!(set & known[index].set)) continue;
        fprintf(text.file, "%s%s", separator, known[index].name);
        set &= ~known[index].set;
        separator = ",";
    }
    return memory_stream_close(&text);
}
