#include "base/command_line.h"

#include "base/memory.h"
#include "base/vector.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

typedef VECTOR(char) text;

static void append(text *line, const char *part, size_t size) {
    VECTOR_RESERVE(line, line->count + size + 1);
    memcpy(line->items + line->count, part, size);
    line->count += size;
    line->items[line->count] = '\0';
}

static bool needs_quotes(const char *word) {
    for (const unsigned char *letter = (const unsigned char *)word; *letter; letter++)
        if (*letter < 0x80 && !isalnum(*letter) && !strchr("%+,-./:=@_", *letter)) return true;
    return !*word;
}

static void append_word(text *line, const char *word) {
    if (line->count) append(line, " ", 1);
    bool quoted = needs_quotes(word);
    append(line, "'", quoted);
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        append(line, word, (size_t)(quote - word));
        append(line, "'\\''", 4);
    }
    append(line, word, strlen(word));
    append(line, "'", quoted);
}

char *command_line_join(char *const *arguments) {
    text line = {0};
    append(&line, "", 0);
    for (; *arguments; arguments++) append_word(&line, *arguments);
    return line.items;
}
