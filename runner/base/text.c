#include "base/text.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <wchar.h>

#define ESCAPE_COLUMNS 4 // \xNN
#define ELLIPSIS "..."

struct character {
    size_t bytes, columns;
    bool is_safe;
};

static locale_t utf8;
static void load_utf8(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

// Unicode's Bidi_Control, which wcwidth takes for printable.
static bool changes_direction(wchar_t code) {
    return code == 0x061c || code == 0x200e || code == 0x200f || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static struct character next_character(const char *text) {
    if (*text >= ' ' && *text <= '~') return (struct character){1, 1, true};
    static once_flag loaded = ONCE_FLAG_INIT;
    call_once(&loaded, load_utf8);
    locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    size_t available = strnlen(text, 4), bytes = mbrtowc(&code, text, available, &(mbstate_t){0});
    int columns = bytes > available || changes_direction(code) ? -1 : wcwidth(code);
    uselocale(previous);
    if (columns < 0) return (struct character){1, ESCAPE_COLUMNS, false};
    return (struct character){bytes, (size_t)columns, true};
}

size_t text_width(const char *text) {
    size_t columns = 0;
    while (*text) {
        struct character character = next_character(text);
        columns += character.columns;
        text += character.bytes;
    }
    return columns;
}

static char *escape(const char *text, size_t max_columns, bool keeps_controls) {
    size_t size = strlen(text) * ESCAPE_COLUMNS + sizeof ELLIPSIS;
    char *result = memory_resize(NULL, size, 1);
    size_t length = 0, length_before_ellipsis = 0;
    for (size_t columns = 0; *text;) {
        struct character character = next_character(text);
        character.is_safe |= keeps_controls && (unsigned char)*text < ' ';
        columns += character.columns;
        if (columns > max_columns) {
            memcpy(result + length_before_ellipsis, ELLIPSIS, sizeof ELLIPSIS);
            return result;
        }
        if (character.is_safe)
            memcpy(result + length, text, character.bytes);
        else
            snprintf(result + length, size - length, "\\x%02x", (unsigned char)*text);
        length += character.is_safe ? character.bytes : ESCAPE_COLUMNS;
        if (columns + strlen(ELLIPSIS) <= max_columns) length_before_ellipsis = length;
        text += character.bytes;
    }
    result[length] = '\0';
    return memory_resize(result, length + 1, 1);
}

char *text_escape(const char *text) { return escape(text, SIZE_MAX, false); }
char *text_fit(const char *text, size_t max_columns) { return escape(text, max_columns, false); }
char *text_escape_for_json(const char *text) { return escape(text, SIZE_MAX, true); }

const char *text_tail(const char *text, size_t max_columns) {
    for (size_t columns = text_width(text); columns > max_columns;) {
        struct character character = next_character(text);
        columns -= character.columns;
        text += character.bytes;
    }
    return text;
}

char *text_fit_end(const char *text, size_t max_columns) {
    if (text_width(text) <= max_columns) return text_escape(text);
    char *tail = text_escape(text_tail(text, max_columns - strlen(ELLIPSIS)));
    char *result = memory_format(ELLIPSIS "%s", tail);
    free(tail);
    return result;
}

struct short_text text_duration(int64_t ns) {
    struct short_text result;
    double ms = (double)ns / NS_PER_MS;
    if (ms >= 999.95)
        snprintf(result.text, sizeof result.text, "%.2f s", ms / 1000);
    else
        snprintf(result.text, sizeof result.text, "%.*f ms", ns > 0 && ms < 0.095 ? 3 : 1, ms);
    return result;
}

struct short_text text_fine_duration(int64_t ns) {
    struct short_text result = text_duration(ns);
    if (ns < NS_PER_US)
        snprintf(result.text, sizeof result.text, "%" PRId64 " ns", ns);
    else if (ns < NS_PER_MS - 50)
        snprintf(result.text, sizeof result.text, "%.1f us", (double)ns / NS_PER_US);
    return result;
}

struct short_text text_real(double value) {
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.15g", value);
    return result;
}

struct short_text text_percent(int64_t part, int64_t whole) {
    struct short_text result;
    double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
    if (part < whole && percent > 99.9) percent = 99.9;
    snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

struct short_text text_count(int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct short_text result = {{0}};
    char *end = result.text;
    for (int index = 0; index < length; index++) {
        if (index > (count < 0) && (length - index) % 3 == 0) *end++ = ',';
        *end++ = digits[index];
    }
    return result;
}

struct short_text text_signal(int64_t number) {
    struct short_text result;
    const char *name = number > 0 && number < NSIG ? sigabbrev_np((int)number) : NULL;
    if (name)
        snprintf(result.text, sizeof result.text, "SIG%s", name);
    else
        snprintf(result.text, sizeof result.text, "signal %" PRId64, number);
    return result;
}

const char *text_plural(int64_t count) { return count == 1 ? "" : "s"; }
