#include "cli/vtune.h"

#include "base/memory.h"
#include "cli/messages.h"
#include "cli/vtune_knobs.h"

#include <string.h>

#define NEEDS_OWN_COUNTERS                                                                                   \
    "needs counters that are particular to a CPU's model, and tickprof uses only generic ones; the nearest " \
    "is -collect uarch-exploration with a PMU, and -collect hotspots without"
#define IS_UNKNOWN "is not one of tickprof's; the nearest is -collect hotspots"

enum action { COLLECT = 1, REPORT = 2, COMMAND = 4, ANY = COLLECT | REPORT | COMMAND };

struct alias;

struct translation {
    enum action action;
    const char *subject; // The analysis, view or order.
    string_list options, results;
    struct vtune_knobs knobs;
    bool groups_by_object;
    VECTOR(const struct alias *) used;
};

// Returns false after an error message.
typedef bool translator(struct translation *translation, const struct alias *alias, const char *value);

struct alias {
    const char *names; // With a space around each.
    unsigned actions;
    bool takes_value;
    const char *ours; // Or NULL.
    translator *translate;
};

// `pairs` has VTune's word and then ours, and ends with NULL.
static const char *look_up(const char *const *pairs, const char *word, size_t length) {
    for (; *pairs; pairs += 2)
        if (strlen(pairs[0]) == length && strncmp(pairs[0], word, length) == 0) return pairs[1];
    return NULL;
}

static bool pass(struct translation *translation, const struct alias *alias, const char *value) {
    if (alias->ours)
        VECTOR_PUSH(&translation->options,
                    value ? memory_format("%s=%s", alias->ours, value) : memory_copy_string(alias->ours));
    return true;
}

static bool pass_unless_unlimited(struct translation *translation, const struct alias *alias,
                                  const char *value) {
    return strcmp(value, "0") == 0 || strcmp(value, "unlimited") == 0 || pass(translation, alias, value);
}

static bool take_action(struct translation *translation, const struct alias *alias, const char *value) {
    if (translation->action) return cli_refuse("give only one of -collect, -report and -command");
    translation->action = alias->actions;
    translation->subject = value;
    return true;
}

static bool take_result(struct translation *translation, const struct alias *alias, const char *value) {
    (void)alias;
    VECTOR_PUSH(&translation->results, memory_copy_string(value));
    return true;
}

// As in "sym:r=DIR". tickprof searches every folder for everything, and below it.
static bool take_folder(struct translation *translation, const struct alias *alias, const char *value) {
    size_t prefix = strspn(value, "abcilmnprsy:");
    return pass(translation, alias, value[prefix] == '=' ? value + prefix + 1 : value);
}

// Translates the keys in "KEY,KEY" or "KEY=VALUE".
static bool take_keys(struct translation *translation, const struct alias *alias, const char *value) {
    static const char *const keys[] = {
        "source-file",  "file",      "source-line", "line",       "source-function",
        "function",     "thread-id", "thread",      "process-id", "process",
        "frame-domain", "task",      "region",      "task",       NULL};
    struct memory_stream ours;
    memory_stream_open(&ours);
    for (bool is_key = true; is_key;) {
        size_t length = strcspn(value, ",!=");
        const char *key = look_up(keys, value, length);
        fprintf(ours.file, "%.*s", (int)(key ? strlen(key) : length), key ? key : value);
        is_key = value[length] == ',';
        fputs(is_key ? "," : value + length, ours.file);
        value += length + is_key;
    }
    char *text = memory_stream_close(&ours);
    pass(translation, alias, text);
    free(text);
    return true;
}

// VTune's memory objects are the rows of `report data`, which has the functions and lines that touch them.
static bool take_grouping(struct translation *translation, const struct alias *alias, const char *value) {
    if (!strcasestr(value, "memory-object")) return take_keys(translation, alias, value);
    translation->groups_by_object = true;
    for (size_t length; *value; value += length + (value[length] == ',')) {
        length = strcspn(value, ",");
        char *key = memory_format(" %.*s ", (int)length, value);
        bool is_shown = strcasestr(key, "memory-object") ||
                        strcasestr(" function source-function source-file source-line ", key);
        free(key);
        if (!is_shown)
            return cli_refuse("memory objects cannot be grouped by '%.*s' too; narrow them with -filter",
                              (int)length, value);
    }
    return true;
}

static bool take_knob(struct translation *translation, const struct alias *alias, const char *value) {
    bool is_known = vtune_knobs_take(&translation->knobs, value);
    const char *interval = translation->knobs.interval;
    translation->knobs.interval = NULL;
    return is_known && (!interval || pass(translation, alias, interval));
}

static bool take_delimiter(struct translation *translation, const struct alias *alias, const char *value) {
    (void)translation, (void)alias;
    return strcmp(value, "comma") == 0 || strcmp(value, ",") == 0 ||
           cli_refuse("CSV is always delimited by commas");
}

static const struct alias aliases[] = {
    {" collect c ", COLLECT, true, NULL, take_action},
    {" report R ", REPORT, true, NULL, take_action},
    {" command C ", COMMAND, true, NULL, take_action},
    {" result-dir r ", ANY, true, NULL, take_result},
    {" duration d ", COLLECT, true, "--duration", pass_unless_unlimited},
    {" data-limit ", COLLECT, true, "--data-limit", pass_unless_unlimited},
    {" resume-after ", COLLECT, true, "--resume-after", pass_unless_unlimited},
    {" target-pid ", COLLECT, true, "--target-pid", pass},
    {" start-paused ", COLLECT, false, "--start-paused", pass},
    {" no-follow-child ", COLLECT, false, "--no-follow-child", pass},
    {" follow-child no-analyze-system return-app-exitcode ", COLLECT, false, NULL, pass},
    {" analyze-system ", COLLECT, false, "--system", pass},
    {" knob k ", COLLECT, true, "--interval", take_knob},
    {" event ", COLLECT, true, "--event", pass},
    {" memory-interval ", COLLECT, true, "--memory-interval", pass},
    {" quiet q no-summary ", ANY, false, "--quiet", pass},
    {" search-dir ", COLLECT | REPORT, true, "--search-dir", take_folder},
    {" group-by ", REPORT, true, "--group-by", take_grouping},
    {" filter ", REPORT, true, "--filter", take_keys},
    {" limit ", REPORT, true, "--limit", pass},
    {" format ", REPORT, true, "--format", pass},
    {" report-output ", REPORT, true, "--output", pass},
    {" csv-delimiter ", REPORT, true, NULL, take_delimiter},
};

static const struct alias *find_alias(const char *word) {
    if (*word != '-') return NULL;
    word += word[1] == '-' ? 2 : 1;
    char *name = memory_format(" %.*s ", (int)strcspn(word, "= "), word);
    const struct alias *alias = aliases;
    while (alias < aliases + COUNT_OF(aliases) && !strstr(alias->names, name)) alias++;
    free(name);
    return alias < aliases + COUNT_OF(aliases) ? alias : NULL;
}

bool vtune_is_option(const char *word) { return find_alias(word); }

// Returns the words after the options, or NULL.
static char **read_options(struct translation *translation, char **words) {
    for (; *words && **words == '-'; words++) {
        if (strcmp(*words, "--") == 0) return words + 1;
        const char *word = *words, *value = strchr(word, '=');
        const struct alias *alias = find_alias(word);
        const char *fault = !alias                         ? "is no VTune option that tickprof knows"
                            : value && !alias->takes_value ? "takes no value"
                            : alias->takes_value && !value && !words[1] ? "needs a value"
                                                                        : NULL;
        if (fault) cli_message("'%s' %s; see `tickprof --help`", word, fault);
        if (fault || !alias->translate(translation, alias,
                                       value                ? value + 1
                                       : alias->takes_value ? *++words
                                                            : NULL))
            return NULL;
        VECTOR_PUSH(&translation->used, alias);
    }
    return words;
}

static void add(string_list *line, const char *word) { VECTOR_PUSH(line, memory_copy_string(word)); }

static bool check_analyses(const char *names) {
    char *unknown = analysis_find_unknown(names);
    if (!unknown) return true;
    if (!*unknown && strchr(names, ','))
        cli_message("-collect has an empty name in '%s'; write it as in threading,snapshot", names);
    else
        cli_message("the analysis '%s' %s", unknown,
                    strcasecmp(unknown, "hpc-performance") == 0 ? NEEDS_OWN_COUNTERS : IS_UNKNOWN);
    free(unknown);
    return false;
}

static bool begin_collect(const struct translation *translation, string_list *line) {
    if (!check_analyses(translation->subject) ||
        !vtune_knobs_check(&translation->knobs, translation->subject))
        return false;
    if (translation->results.count > 1) return cli_refuse("-collect takes one -r");
    add(line, "record");
    VECTOR_PUSH(line, memory_format("--collect=%s%s", translation->subject,
                                    translation->knobs.samples_by_hardware ? ",advanced-hotspots" : ""));
    VECTOR_EACH (option, &translation->options) add(line, *option);
    VECTOR_EACH (result, &translation->results) {
        struct memory_stream option;
        memory_stream_open(&option);
        fputs("--output=", option.file);
        for (const char *letter = *result; *letter; letter++)
            fprintf(option.file, *letter == '%' ? "%%%c" : "%c", *letter);
        VECTOR_PUSH(line, memory_stream_close(&option));
    }
    add(line, "--");
    return true;
}

// A report is never noisy, and its names are in the profile already.
static bool begin_other(const struct translation *translation, string_list *line) {
    static const char *const subjects[] = {
        "callstacks",    "bottom-up", "hw-events",          "events", "detach", "stop",
        "memory-access", "data",      "memory-consumption", "memory", NULL};
    const char *ours = look_up(subjects, translation->subject, strlen(translation->subject));
    bool is_diff = translation->action == REPORT && translation->results.count > 1;
    if (translation->groups_by_object) {
        if (is_diff) return cli_refuse("memory objects cannot be compared; give one -r");
        ours = "data";
    }
    add(line, is_diff ? "diff" : translation->action == REPORT ? "report" : "control");
    VECTOR_EACH (option, &translation->options)
        if (strcmp(*option, "--quiet") != 0 && strncmp(*option, "--search-dir", strlen("--search-dir")) != 0)
            add(line, *option);
    add(line, "--");
    if (!is_diff) add(line, ours ? ours : translation->subject);
    VECTOR_EACH (result, &translation->results) add(line, *result);
    return true;
}

static bool translate(struct translation *translation, char **words, string_list *line) {
    if (!(words = read_options(translation, words))) return false;
    if (!translation->action)
        return cli_refuse("give -collect, -report or -command, as in `tickprof -collect hotspots -- ./app`");
    VECTOR_EACH (alias, &translation->used)
        if (!((*alias)->actions & translation->action))
            return cli_refuse("-%.*s goes with %s", (int)strcspn((*alias)->names + 1, " "),
                              (*alias)->names + 1, (*alias)->actions & COLLECT ? "-collect" : "-report");
    if (*words && translation->action != COLLECT)
        return cli_refuse("unexpected argument '%s'; name a profile with -r", *words);
    if (!(translation->action == COLLECT ? begin_collect : begin_other)(translation, line)) return false;
    for (; *words; words++) add(line, *words);
    VECTOR_PUSH(line, NULL);
    return true;
}

bool vtune_translate(char **words, string_list *line) {
    struct translation translation = {0};
    bool translated = translate(&translation, words, line);
    string_list_free(&translation.options);
    string_list_free(&translation.results);
    VECTOR_FREE(&translation.used);
    return translated;
}
