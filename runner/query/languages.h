// Which of a profile's functions are written in Python, Java or JavaScript, and which belong to what runs
// them. It goes by the names that every profile has.
#ifndef TICKPROF_QUERY_LANGUAGES_H
#define TICKPROF_QUERY_LANGUAGES_H

#include "store/profile.h"

enum language { LANGUAGE_PYTHON, LANGUAGE_JAVA, LANGUAGE_JAVASCRIPT, LANGUAGE_COUNT };

struct code_role {
    enum {
        CODE_OTHER,
        CODE_LABEL,
        CODE_SYSTEM, // libc and its like, and code in no module: it works for its caller.
        CODE_VM,
        CODE_LANGUAGE,
    } kind;
    enum language language; // Of the last two.
};

// By function id; the caller frees it. NULL where no function is of these languages. A VM counts as one only
// if some functions of its language are known.
struct code_role *languages_find_roles(const struct profile *profile);

// Whether its code is CODE_SYSTEM.
bool languages_is_system_module(const char *path);

// "[Java runtime]"
const char *language_runtime_label(enum language language);

#endif
