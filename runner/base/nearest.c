#include "base/nearest.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_COMPARED = 80, MAX_SUGGESTIONS = 3, MIN_PART = 3, SLACK = 1 };

struct suggestion {
    const char *text;
    size_t distance;
};

static size_t edit_distance(const char *left, const char *right) {
    size_t length = strnlen(right, MAX_COMPARED), row[MAX_COMPARED + 1];
    for (size_t column = 0; column <= length; column++) row[column] = column;
    for (size_t line = 0; line < MAX_COMPARED && left[line]; line++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= length; column++) {
            size_t changed =
                diagonal + (tolower((unsigned char)left[line]) != tolower((unsigned char)right[column - 1]));
            diagonal = row[column];
            row[column] = MIN(changed, MIN(row[column], row[column - 1]) + 1);
        }
    }
    return row[length];
}

static int compare_nearest_first(const void *left_item, const void *right_item) {
    const struct suggestion *left = left_item, *right = right_item;
    if (left->distance != right->distance) return COMPARE(left->distance, right->distance);
    int order = COMPARE(strlen(left->text), strlen(right->text));
    return order ? order : strcmp(left->text, right->text);
}

char *nearest_phrase(const char *word, const string_list *candidates) {
    VECTOR(struct suggestion) near = {0};
    size_t length = strlen(word);
    VECTOR_EACH (candidate, candidates) {
        size_t distance =
            length >= MIN_PART && strcasestr(*candidate, word) ? 1 : edit_distance(word, *candidate);
        if (**candidate && distance <= (length + 1) / 2 + SLACK) VECTOR_PUSH(&near, {*candidate, distance});
    }
    VECTOR_SORT(&near, compare_nearest_first);

    struct memory_stream phrase;
    memory_stream_open(&phrase);
    size_t count = 0;
    VECTOR_EACH (suggestion, &near) {
        if (count == MAX_SUGGESTIONS || suggestion->distance > near.items[0].distance + SLACK) break;
        if (count && strcmp(suggestion->text, suggestion[-1].text) == 0) continue;
        fprintf(phrase.file, "%s '%.*s'", count++ ? " or" : "; did you mean", 2 * MAX_COMPARED,
                suggestion->text);
    }
    if (count) fputc('?', phrase.file);
    VECTOR_FREE(&near);
    return memory_stream_close(&phrase);
}
