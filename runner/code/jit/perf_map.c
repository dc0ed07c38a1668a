// /tmp/perf-PID.map: lines of a start and a size in hex, and a name up to the end of the line.
#include "code/jit/parser.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { MAX_LINE = CODE_MAP_MAX_NAME };

#define BLANKS " \t"

static bool take_hex(char **text, uint64_t *number) {
    *text += strspn(*text, BLANKS);
    if (!isxdigit((unsigned char)**text)) return false;
    errno = 0;
    *number = strtoull(*text, text, 16);
    return !errno && strspn(*text, BLANKS) > 0;
}

// A longer line keeps the start of its name.
static void take_line(struct jit_parser *parser, const char *bytes, size_t size) {
    char line[MAX_LINE + 1], *text = line;
    if (size > MAX_LINE) size = MAX_LINE;
    while (size && isspace((unsigned char)bytes[size - 1])) size--;
    if (!size) return;
    memcpy(line, bytes, size);
    line[size] = '\0';

    struct generated_code code = {.time_ns = parser->written_ns};
    bool sound = take_hex(&text, &code.start) && take_hex(&text, &code.size);
    code.name = text + strspn(text, BLANKS);
    if (!sound || !*code.name || (code.size && !code_map_add(parser->map, &code))) parser->malformed++;
}

size_t perf_map_parse(struct jit_parser *parser, const char *bytes, size_t size) {
    size_t used = 0;
    while (used < size) {
        const char *line = bytes + used, *newline = memchr(line, '\n', size - used);
        size_t length = newline ? (size_t)(newline - line) : size - used;
        if (!newline && !parser->is_last && length < MAX_LINE) break;
        if (!parser->in_long_line) take_line(parser, line, length);
        parser->in_long_line = !newline;
        used += length + (newline != NULL);
    }
    return used;
}
