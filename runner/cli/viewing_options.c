// Reads the options of viewing.h, and the names of views.
#include "cli/viewing.h"

#include "base/clock.h"
#include "base/nearest.h"
#include "cli/cli.h"
#include "cli/output.h"

#include <math.h>
#include <string.h>

static int take_keys(struct viewing *viewing, const char *text) {
    char *copy = memory_copy_string(text), *state = NULL;
    const char *word = strtok_r(copy, ", ", &state);
    enum key key;
    do
        viewing->request.keys |= key =
            key_parse(word ? word : "", KEYS_OF_GROUPS, "--group-by", &viewing->error);
    while (key && (word = strtok_r(NULL, ", ", &state)));
    free(copy);
    return key ? VIEWING_CONTINUE : cli_fail("%s", viewing->error.text);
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

static int take_period(struct report_options *options, const char *text) {
    options->has_period = true;
    options->from_ns = -PROFILE_MAX_NS;
    options->to_ns = INT64_MAX;
    const char *colon = parse_instant(text, &options->from_ns);
    if (*colon != ':' || *parse_instant(colon + 1, &options->to_ns))
        return cli_fail("--time takes FROM:TO in seconds, such as 1.5:3, 2: or :500ms, not '%s'", text);
    return options->from_ns < options->to_ns ? VIEWING_CONTINUE
                                             : cli_fail("--time %s does not end after it begins", text);
}

static int take_metric(struct viewing *viewing, const char *text) {
    static const char *const names[] = {[METRIC_CPU] = "cpu", [METRIC_WAIT] = "wait", [METRIC_WALL] = "wall"};
    viewing->has_metric = true;
    enum metric_choice *metric = &viewing->options.metric;
    for (*metric = METRIC_CPU; *metric < COUNT_OF(names); ++*metric)
        if (strcasecmp(text, names[*metric]) == 0) return VIEWING_CONTINUE;
    return cli_fail("--metric takes cpu, wait or wall, not '%s'", text);
}

static int take_limit(struct page *page, const char *text) {
    char *end;
    long long limit = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " ")] || limit < 1)
        return cli_fail("--limit takes a number of rows above 0, not '%s'", text);
    page->row_limit = (size_t)limit;
    return VIEWING_CONTINUE;
}

static int take_folder(string_list *folders, const char *option, const char *path) {
    if (!cli_check_folder(option, path)) return EXIT_TICKPROF_FAILED;
    VECTOR_PUSH(folders, memory_copy_string(path));
    return VIEWING_CONTINUE;
}

int viewing_take_option(struct viewing *viewing, int option, char **argv) {
    struct request *request = &viewing->request;
    struct filter filter;
    switch (option) {
    case 'f': viewing->format = optarg; break;
    case 'o': viewing->output_path = strcmp(optarg, "-") == 0 ? NULL : optarg; break;
    case OPTION_NO_INLINE: viewing->options.folds_inlined = true; break;
    case OPTION_NO_SOURCE: request->omits_source = true; break;
    case OPTION_GROUP_BY: return take_keys(viewing, optarg);
    case OPTION_TIME: return take_period(&viewing->options, optarg);
    case OPTION_METRIC: return take_metric(viewing, optarg);
    case OPTION_LIMIT: return take_limit(&request->page, optarg);
    case OPTION_SOURCE_DIR: return take_folder(&request->source_folders, "--source-dir", optarg);
    case OPTION_SEARCH_DIR: return take_folder(&request->search_folders, "--search-dir", optarg);
    case OPTION_FILTER:
        if (!filter_parse(optarg, &filter, &viewing->error)) return cli_fail("%s", viewing->error.text);
        VECTOR_PUSH(&request->filters, filter);
        break;
    default: return cli_bad_option(option, argv);
    }
    return VIEWING_CONTINUE;
}

int viewing_choose_table_format(struct viewing *viewing, const char *others) {
    static const char *const names[] = {[PAGE_TEXT] = "text", [PAGE_CSV] = "csv", [PAGE_JSON] = "json"};
    for (size_t format = 0; format < COUNT_OF(names); format++) {
        if (viewing->format && strcasecmp(viewing->format, names[format]) != 0) continue;
        viewing->request.page.format = (enum page_format)format;
        return VIEWING_CONTINUE;
    }
    return cli_fail("unknown format '%s'; the formats are: text, csv, json%s", viewing->format, others);
}

const struct view *viewing_find(const struct view *list, const char *name) {
    for (const struct view *view = list; name && view->name; view++)
        if (strcasecmp(view->name, name) == 0) return view;
    return NULL;
}

int viewing_fail_unknown(const struct view *list, const char *kind, const char *word) {
    string_list known = {0};
    struct memory_stream all;
    memory_stream_open(&all);
    for (const struct view *view = list; view->name; view++) {
        fprintf(all.file, "%s%s", view == list ? "" : ", ", view->name);
        VECTOR_PUSH(&known, memory_copy_string(view->name));
    }
    char *names = memory_stream_close(&all), *nearest = nearest_phrase(word ? word : "", &known);
    int status = word ? cli_fail("unknown %s '%s'; the %ss are: %s%s", kind, word, kind, names, nearest)
                      : cli_fail("export needs --%s; the %ss are: %s", kind, kind, names);
    free(nearest);
    free(names);
    string_list_free(&known);
    return status;
}

int viewing_help(const char *before, const struct view *list, const char *after) {
    fputs(before, stdout);
    for (const struct view *view = list; view->name; view++)
        printf("  %-11s %s\n", view->name, view->purpose);
    fputs(after, stdout);
    return output_finish(stdout, NULL);
}
