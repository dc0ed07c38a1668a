#include "cli/vtune_knobs.h"

#include "base/memory.h"
#include "cli/messages.h"

#include <ctype.h>
#include <string.h>

#define NO_BANDWIDTH "tickprof measures time, and no memory bandwidth"

static const struct knob {
    const char *name;
    enum { INTERVAL, MODE, SWITCH, BYTES } kind;
    const char *refused, *why; // A switch's value that tickprof cannot serve; or NULL.
    bool is_about_heap;
} known[] = {
    {"sampling-interval", .kind = INTERVAL},
    {"sampling-mode", .kind = MODE},
    {"enable-stack-collection", SWITCH, "false", .why = "tickprof always collects stacks"},
    {"enable-characterization-insights", SWITCH, "true",
     .why = "the nearest is -collect performance-snapshot"},
    {"analyze-mem-objects", SWITCH, .is_about_heap = true},
    {"mem-object-size-min-thres", BYTES, .is_about_heap = true}, // Blocks of every size are seen.
    {"dram-bandwidth-limits", SWITCH, "true", .why = NO_BANDWIDTH},
    {"collect-memory-bandwidth", SWITCH, "true", .why = NO_BANDWIDTH},
    {"analyze-openmp", SWITCH, "true",
     .why = "OpenMP's regions are not analysed, but -collect threading has its waits"},
};

// Whether the text up to `end` is that word, whatever its case, the spaces around it, and _ for -.
static bool spells(const char *text, char end, const char *word) {
    for (text += strspn(text, " "); *word; text++, word++)
        if ((*text == '_' ? '-' : tolower((unsigned char)*text)) != *word) return false;
    return text[strspn(text, " ")] == end;
}

static bool is_number(const char *text) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    return digits && spells(text + digits, 0, "");
}

static bool take_value(struct vtune_knobs *knobs, const struct knob *knob, const char *value) {
    if (knob->is_about_heap) knobs->about_heap = knob->name;
    switch (knob->kind) {
    case INTERVAL: knobs->interval = value; return true;
    case MODE:
        knobs->samples_by_hardware = spells(value, 0, "hw");
        return knobs->samples_by_hardware || spells(value, 0, "sw") ||
               cli_refuse("the knob %s takes sw or hw, not '%s'", knob->name, value);
    case BYTES:
        return is_number(value) ||
               cli_refuse("the knob %s takes a number of bytes, not '%s'", knob->name, value);
    case SWITCH: break;
    }
    if (knob->refused && spells(value, 0, knob->refused))
        return cli_refuse("leave out the knob %s=%s: %s", knob->name, knob->refused, knob->why);
    return spells(value, 0, "true") || spells(value, 0, "false") ||
           cli_refuse("the knob %s takes true or false, not '%s'", knob->name, value);
}

bool vtune_knobs_take(struct vtune_knobs *knobs, const char *text) {
    for (const struct knob *knob = known; knob < known + COUNT_OF(known); knob++) {
        if (spells(text, '=', knob->name)) return take_value(knobs, knob, strchr(text, '=') + 1);
        if (spells(text, 0, knob->name)) return cli_refuse("the knob %s needs a value, after =", knob->name);
    }
    return cli_refuse("unknown knob '%s'; the knobs are sampling-interval=MS, sampling-mode=sw or hw, "
                      "analyze-mem-objects=true and mem-object-size-min-thres=BYTES",
                      text);
}

bool vtune_knobs_check(const struct vtune_knobs *knobs, const char *analyses) {
    analysis_set set = 0;
    return !knobs->about_heap || !analysis_parse(analyses, &set) || set & ANALYSES_OF_HEAP ||
           cli_refuse("the knob %s goes with -collect memory-access or memory-consumption",
                      knobs->about_heap);
}
