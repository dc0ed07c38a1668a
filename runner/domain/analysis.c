#include "domain/analysis.h"

#include "base/memory.h"

#include <string.h>

// Of the names for one analysis, the first is its own.
static const struct {
    const char *name;
    analysis_set set;
} known[] = {
    {"hotspots", 0},
    {"threading", ANALYSIS_THREADING},
    {"concurrency", ANALYSIS_THREADING},
    {"locksandwaits", ANALYSIS_THREADING},
    {"snapshot", ANALYSIS_SNAPSHOT},
    {"performance-snapshot", ANALYSIS_SNAPSHOT},
};

static bool add_named(const char *name, size_t length, analysis_set *set) {
    while (length && name[length - 1] == ' ') length--;
    for (size_t index = 0; index < COUNT_OF(known); index++) {
        if (strlen(known[index].name) != length || strncasecmp(name, known[index].name, length) != 0)
            continue;
        *set |= known[index].set;
        return true;
    }
    return false;
}

bool analysis_parse(const char *names, analysis_set *set) {
    analysis_set found = 0;
    do {
        names += strspn(names, " ");
        size_t length = strcspn(names, ",");
        if (!add_named(names, length, &found)) return false;
        names += length;
    } while (*names++);
    *set = found;
    return true;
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
