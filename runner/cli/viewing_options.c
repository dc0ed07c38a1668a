#include "cli/viewing_options.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/messages.h"
#include "cli/view_choices.h"

#include <math.h>
#include <string.h>

// For completion. --metric takes any that the profile has.
static const struct choice usual_metrics[] = {{.name = METRIC_NAME_CPU},
                                              {.name = METRIC_NAME_USER},
                                              {.name = METRIC_NAME_KERNEL},
                                              {.name = METRIC_NAME_SYSCALL},
                                              {.name = METRIC_NAME_FAULT},
                                              {.name = METRIC_NAME_WAIT},
                                              {.name = METRIC_NAME_WALL},
                                              {.name = METRIC_NAME_ALLOCATED},
                                              {.name = METRIC_NAME_ALLOCATIONS},
                                              {.name = METRIC_NAME_TEMPORARY},
                                              {.name = METRIC_NAME_PEAK},
                                              {.name = METRIC_NAME_LEAKED},
                                              {0}};

static const struct choice frame_choices[] = {
    {.name = "all", .code = FRAMES_ALL}, {.name = "language", .code = FRAMES_LANGUAGE}, {0}};

bool viewing_take_keys(void *settings, const char *text) {
    struct viewing *viewing = settings;
    char *copy = memory_copy_string(text), *state = NULL;
    const char *word = strtok_r(copy, ", ", &state);
    enum key key;
    do
        viewing->request.keys |= key =
            key_parse(word ? word : "", KEYS_OF_GROUPS, "--group-by", &viewing->error);
    while (key && (word = strtok_r(NULL, ", ", &state)));
    free(copy);
    if (viewing->request.keys & KEY_MODE) viewing->options.uses_mode_key = true;
    return key || cli_refuse("%s", viewing->error.text);
}

// Seconds, or a number with "s" or "ms". Returns what follows it, and leaves `ns` alone where there is no
// number.
static const char *parse_instant(const char *text, int64_t *ns) {
    char *end;
    double number = strtod(text, &end), unit_ns = NS_PER_SECOND;
    if (end == text || !(number >= 0)) return text + strspn(text, " ");
    end += strspn(end, " ");
    if (strncasecmp(end, "ms", 2) == 0) unit_ns = NS_PER_MS, end++;
    if (strncasecmp(end, "s", 1) == 0) end++;
    *ns = (int64_t)fmin(round(number * unit_ns), (double)PROFILE_MAX_NS);
    return end + strspn(end, " ");
}

static bool take_period(void *settings, const char *text) {
    struct report_options *options = &((struct viewing *)settings)->options;
    options->has_period = true;
    options->from_ns = -PROFILE_MAX_NS;
    options->to_ns = INT64_MAX;
    const char *colon = parse_instant(text, &options->from_ns);
    if (*colon != ':' || *parse_instant(colon + 1, &options->to_ns))
        return cli_refuse("--time takes FROM:TO in seconds, such as 1.5:3, 2: or :500ms, not '%s'", text);
    return options->from_ns < options->to_ns || cli_refuse("--time %s does not end after it begins", text);
}

static bool take_limit(void *settings, const char *text) {
    char *end;
    long long limit = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " ")] || limit < 1)
        return cli_refuse("--limit takes a number of rows above 0, not '%s'", text);
    ((struct viewing *)settings)->request.page.row_limit = (size_t)limit;
    return true;
}

static bool take_frames(void *settings, const char *name) {
    const struct choices choices = {.table = frame_choices};
    struct choice frames;
    if (!choices_find(&choices, name, &frames)) return choices_refuse(&choices, "--frames", name);
    ((struct viewing *)settings)->options.frames = (enum frames_choice)frames.code;
    return true;
}

static bool take_output(void *settings, const char *path) {
    ((struct viewing *)settings)->output_path = strcmp(path, "-") == 0 ? NULL : path;
    return true;
}

static bool take_filter(void *settings, const char *text) {
    struct viewing *viewing = settings;
    struct filter filter;
    if (!filter_parse(text, &filter, &viewing->error)) return cli_refuse("%s", viewing->error.text);
    VECTOR_PUSH(&viewing->request.filters, filter);
    if (filter.key == KEY_MODE) viewing->options.uses_mode_key = true;
    return true;
}

static void list_filter_keys(choice_list *list) { view_choices_add_keys(list, KEYS_OF_GROUPS | KEY_STACK); }

const struct cli_option viewing_options[] = {
    {"output", 'o', "OUT", .values.kind = VALUE_FILE, .take = take_output,
     .help = "write to OUT rather than to standard output"},
    {"filter", .value_name = "KEY=GLOB", .values = {VALUE_PAIR, {.list = list_filter_keys}},
     .take = take_filter,
     .help = "function, line, file, module, stack (any function on it), thread,\n"
             "process, command, rank, task or mode (user, kernel, syscall, fault):\n"
             "count only where that KEY matches. KEY!=GLOB leaves that out"},
    {"time", .value_name = "FROM:TO", .take = take_period,
     .help = "count only that period, in seconds from the start; either may be left out"},
    {"metric", .value_name = "METRIC", .values.choices.table = usual_metrics,
     SETS_TEXT(struct viewing, options.metric_name),
     .help = "any metric of the profile: cpu (the default); its parts user and kernel;\n"
             "the kernel's parts syscall and fault; with --collect threading, wait\n"
             "and wall (cpu and wait); with --collect memory, peak, leaked,\n"
             "allocated, allocations and temporary"},
    {"frames", .value_name = "WHICH", .values.choices.table = frame_choices, .take = take_frames,
     .help = "all, or language: count the frames of an interpreter or VM for the\n"
             "nearest Python, Java or JavaScript caller"},
    {"no-inline", SETS_TRUE(struct viewing, options.folds_inlined),
     .help = "count inlined code for the function that it is inlined into"},
    {"source-dir", ADDS_FOLDER(struct viewing, request.source_folders),
     .help = "look for source files in DIR first"},
    {0},
};

const struct cli_option viewing_options_of_tables[] = {
    {"limit", .value_name = "N", .take = take_limit, .help = "show at most N rows"},
    {0},
};

const struct cli_option viewing_options_of_pages[] = {
    {"no-source", SETS_TRUE(struct viewing, request.omits_source),
     .help = "put no source text into the page"},
    {0},
};

bool viewing_choose_table_format(struct viewing *viewing, const char *others) {
    const struct choices formats = {.list = view_choices_list_table_formats};
    struct choice format = {.code = PAGE_TEXT};
    if (viewing->format && !choices_find(&formats, viewing->format, &format)) {
        char *names = choices_join(&formats, ", ");
        cli_message("unknown format '%s'; the formats are: %s%s", viewing->format, names, others);
        free(names);
        return false;
    }
    viewing->request.page.format = (enum page_format)format.code;
    return true;
}
