// The text of a profile's source file, as it is now.
#ifndef TICKPROF_OUTPUT_SOURCE_TEXT_H
#define TICKPROF_OUTPUT_SOURCE_TEXT_H

#include "store/profile.h"

// From the best to the worst.
enum source_state { SOURCE_SAME, SOURCE_UNCHECKED, SOURCE_CHANGED, SOURCE_MISSING };

// A profile from elsewhere can name any file on this machine.
enum source_audience {
    SOURCE_FOR_USER,
    SOURCE_FOR_SHARING, // A file counts as missing unless its hash matches, or it really lies in a folder.
};

struct source_text {
    enum source_state state;
    enum source_audience audience;
    char *path; // Where it was found, or else as in the profile.
    char *bytes;
    VECTOR(char *) lines;
};

// Tries each ending of the file's path in each folder, and then the path itself. A copy that is unchanged
// wins.
struct source_text source_text_find(const struct profile_file *file, const string_list *folders,
                                    enum source_audience audience);
void source_text_free(struct source_text *text);

// Line numbers start at 1. Tabs become spaces. The caller frees it.
char *source_text_line(const struct source_text *text, size_t number);

// A sentence on why the text cannot be trusted, or NULL. The caller frees it.
char *source_text_warning(const struct source_text *text);

// Adds a few neighbours to the lines that are shown, and closes gaps of up to `max_gap`.
void source_text_widen(bool *is_shown, size_t count, size_t max_gap);

#endif
