#include "model/suspects.h"

#include "base/command_line.h"
#include "base/memory.h"
#include "base/text.h"
#include "wire/placed.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

// A pattern that matches the name, and is printed as it is: "?" stands for bytes that would be escaped.
static char *glob_of(const char *name) {
    char *printed = text_escape(name), *glob = memory_zeroed(2 * strlen(name) + 1, 1), *end = glob;
    bool is_printable = strcmp(printed, name) == 0;
    for (; *name; name++) {
        if (strchr("*?[\\", *name)) *end++ = '\\';
        if (is_printable || (*name >= ' ' && *name <= '~'))
            *end++ = *name;
        else
            *end++ = '?';
    }
    free(printed);
    return glob;
}

static bool has_option(const char *options, const char *option) {
    size_t length = strlen(option);
    for (const char *found = options; (found = strstr(found, option)); found++)
        if (found[length] == ' ' || !found[length]) return true;
    return false;
}

static void add_option(struct suspects *suspects, const char *name) {
    char *glob = glob_of(name), *words = command_line_join((char *[]){"--exclude", glob, NULL});
    char *option = memory_format(" %s", words);
    size_t used = strlen(suspects->options), room = sizeof((struct wire_settings *)NULL)->excluded;
    if (!has_option(suspects->options, option) && (!used || used + strlen(option) < room))
        snprintf(suspects->options + used, sizeof suspects->options - used, "%s", option);
    free(option);
    free(words);
    free(glob);
}

void suspects_on_death(struct suspects *suspects, struct notes *notes, const char *name, int signal,
                       bool is_placed) {
    if (signal != SIGSYS && signal != WIRE_SIGNAL_WHEN_PLACED && signal != WIRE_SIGNAL_BESIDE_PRELOAD &&
        (signal != SIGPROF || is_placed))
        return;
    add_option(suspects, name);
    free(suspects->advice);
    suspects->advice = memory_format(
        "of SIGSYS or a timer's signal, and tickprof may be the cause. To leave %s unsampled, record with%s",
        ++suspects->count == 1 ? "it" : "them", suspects->options);
    struct note_wording wording = {"deaths_possibly_caused", "sampled process died", "sampled processes died",
                                   suspects->advice};
    notes_count(notes, &wording, 1);
}
