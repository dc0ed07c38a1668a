// The objects of Intel's ITT API. A program's own copy of ITT makes some itself, so all are read by their
// layout, and told apart by their names.
#ifndef TICKPROF_COMPANIONS_ANNOTATIONS_ITT_OBJECTS_H
#define TICKPROF_COMPANIONS_ANNOTATIONS_ITT_OBJECTS_H

#include "companions/annotations/library.h"

struct itt_domain {
    int is_enabled;
    const char *name;
    void *unused[4];
};

struct itt_string {
    const char *text;
    void *unused[4];
};

struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    void *unused[4];
};

struct itt_id {
    uint64_t words[3];
};

static inline const char *itt_name_of(const struct itt_domain *domain) {
    return domain && domain->name ? domain->name : "";
}
static inline const char *itt_text_of(const struct itt_string *string) {
    return string ? string->text : NULL;
}

// Each gives one object for one name, which lasts. NULL without a name or memory.
struct itt_domain *itt_intern_domain(const char *name);
struct itt_string *itt_intern_string(const char *text);
struct itt_counter *itt_intern_counter(const char *domain, const char *name, int type);

#endif
