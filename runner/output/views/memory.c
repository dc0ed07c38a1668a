// The heap on one screen: for each topic its total, and the sites that have most of it.
#include "output/views/views.h"

#include "output/heap_notes.h"
#include "output/key_columns.h"
#include "output/views/heap_story.h"

#include <string.h>
#include <sys/param.h>

#define SCREEN_COLUMNS 80
#define SCREEN_LINES 23 // And the prompt.
#define COLUMNS_IN_LOGS 160
#define MIN_SHARE_SHOWN 0.001

enum { USUAL_ROWS = 5 };

static const char *const topic_names[TOPIC_COUNT] = {"peak", "never_freed", "still_live", "allocated",
                                                     "temporary"};

struct section {
    VECTOR(const struct heap_site *) sites; // The largest first.
    size_t shown;
};

struct screen {
    const struct request *request;
    unsigned keys;
    struct heap_story story;
    struct section sections[TOPIC_COUNT];
};

static int compare_largest_first(const void *left_item, const void *right_item, void *context) {
    const struct heap_site *left = *(const struct heap_site *const *)left_item,
                           *right = *(const struct heap_site *const *)right_item;
    enum heap_topic topic = *(enum heap_topic *)context;
    int order = COMPARE(heap_measure_of(right->sums, topic).value, heap_measure_of(left->sums, topic).value);
    return order ? order : COMPARE(left, right);
}

static bool is_fitted(const struct page *page) { return page->format == PAGE_TEXT && !page->row_limit; }

static void rank_sites(struct screen *screen, enum heap_topic topic) {
    const struct page *page = &screen->request->page;
    struct section *section = &screen->sections[topic];
    const struct heap_sum *totals = screen->story.sites.totals;
    int64_t whole =
        topic == TOPIC_TEMPORARY ? totals[TOPIC_ALLOCATED].blocks.value : totals[topic].bytes.value;
    double least = is_fitted(page) ? MIN_SHARE_SHOWN * (double)whole : 0;
    VECTOR_EACH (site, &screen->story.sites.list) {
        int64_t value = heap_measure_of(site->sums, topic).value;
        if (value && (double)labs(value) >= least) VECTOR_PUSH(&section->sites, site);
    }
    if (section->sites.count)
        qsort_r((void *)section->sites.items, section->sites.count, sizeof(const struct heap_site *),
                compare_largest_first, &topic);
    section->shown = MIN(section->sites.count, is_fitted(page)   ? USUAL_ROWS
                                               : page->row_limit ? page->row_limit
                                                                 : SIZE_MAX);
}

static void add_columns(struct table *table, const struct screen *screen) {
    TABLE_ADD_COLUMNS(table, COLUMN(NULL, "section", TEXT), COLUMN("Size", "size", VALUE),
                      COLUMN("%", "percent", SHARE), OPTIONAL_COLUMN("Blocks", NULL, REAL),
                      COLUMN(NULL, "blocks", INTEGER), COLUMN(NULL, "samples", INTEGER),
                      COLUMN(NULL, "margin", VALUE));
    size_t first_key = table->columns.count;
    key_columns_add(table, screen->keys | KEY_LINE);
    if (!screen->request->keys && !screen->story.sites.has_several_programs)
        table->columns.items[first_key].title = NULL;
}

static void add_row(struct table *table, const struct screen *screen, enum heap_topic topic,
                    const struct heap_site *site) {
    struct amount measure = heap_measure_of(site->sums, topic);
    int64_t blocks = site->sums[topic].blocks.value;
    struct cell share = SHARE_CELL(measure.value, heap_measure_of(screen->story.sites.totals, topic).value);
    share.is_rough = amount_effective_samples(measure) < TABLE_FEW_SAMPLES;
    TABLE_ADD_CELLS(
        table, TEXT_CELL(topic_names[topic]),
        topic == TOPIC_TEMPORARY ? BLANK_CELL : NUMBER_CELL(measure.value), share,
        blocks ? TEXT_CELL(table_keep(table, memory_copy_string(unit_text(METRIC_EVENTS, blocks).text)))
               : BLANK_CELL,
        cell_unless_zero(blocks), NUMBER_CELL(labs(measure.samples)),
        topic == TOPIC_TEMPORARY ? BLANK_CELL : NUMBER_CELL(llround(amount_margin(measure))));
    const struct profile_frame *frame = site->subject.frame;
    key_columns_add_cells(table, screen->request->report, screen->keys | KEY_LINE, site->subject,
                          frame->depth ? MARK_INLINED : "");
}

// Many small blocks cost time, and would not show among the large ones.
static const struct heap_site *find_busiest(const struct screen *screen) {
    const struct heap_site *busiest = NULL;
    const struct profile *profile = &screen->request->report->profile;
    VECTOR_EACH (site, &screen->story.sites.list) {
        if (PROFILE_ROW(profile, functions, site->subject.frame->function_id)->kind == FUNCTION_LABEL)
            continue;
        if (site->sums[TOPIC_ALLOCATED].blocks.value >
            (busiest ? busiest->sums[TOPIC_ALLOCATED].blocks.value : 0))
            busiest = site;
    }
    return busiest;
}

static void add_rows(struct table *table, const struct screen *screen, enum heap_topic topic) {
    const struct section *section = &screen->sections[topic];
    const struct heap_site *owed =
        topic == TOPIC_ALLOCATED && is_fitted(&screen->request->page) && section->shown > 1
            ? find_busiest(screen)
            : NULL;
    for (size_t index = 0; index < section->shown; index++) {
        const struct heap_site *site =
            owed && index + 1 == section->shown ? owed : section->sites.items[index];
        if (owed && site == owed) owed = NULL;
        add_row(table, screen, topic, site);
    }
}

static bool is_led_by_unnamed_code(const struct screen *screen) {
    const struct report *report = screen->request->report;
    const struct heap_site *top = heap_sites_find_largest(report, &screen->story.sites, TOPIC_PEAK);
    return top && PROFILE_ROW(&report->profile, functions, top->subject.frame->function_id)->kind ==
                      FUNCTION_UNNAMED;
}

static bool lacks_lines(const struct profile *profile) {
    return !profile->is_recording && !profile->runs.items[0].finished && !profile->files.count;
}

static void print_text(const struct screen *screen, const struct page *page) {
    const struct heap_story *story = &screen->story;
    struct table table = table_for(screen->request->report);
    add_columns(&table, screen);
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (!heap_story_has_topic(story, topic)) continue;
        char *headline = heap_story_headline(story, topic);
        if (topic == TOPIC_PEAK)
            page_print_line(page, "%s", table_keep(&table, headline));
        else
            table_add_heading(&table, headline);
        add_rows(&table, screen, topic);
    }
    char *growth = heap_story_growth(story);
    if (growth) table_add_heading(&table, memory_format("Growing:    %s", growth));
    free(growth);
    if (heap_story_shows_margin(story))
        table_add_note(&table, memory_copy_string(
                                   "+/- is the margin of sampling; a smaller --memory-interval narrows it."));
    if (lacks_lines(&story->report->profile))
        table_add_note(
            &table, memory_copy_string("The run was cut short: `tickprof symbolize` adds the source lines."));
    else if (is_led_by_unnamed_code(screen))
        table_add_note(
            &table, memory_copy_string(
                        "For the callers of unnamed code, see `tickprof report bottom-up --metric peak`."));
    heap_notes_add_unseen(&table, &screen->request->report->profile);
    table_print_text(&table, page);
    table_free(&table);
}

// Text that goes to a file is measured as if a terminal were to show it.
static size_t count_lines(const struct screen *screen) {
    struct memory_stream stream;
    memory_stream_open(&stream);
    size_t columns = screen->request->page.columns, count = 0;
    print_text(screen, &(struct page){.out = stream.file, .columns = columns ? columns : SCREEN_COLUMNS});
    char *text = memory_stream_close(&stream);
    for (const char *rest = text; (rest = strchr(rest, '\n')); rest++) count++;
    free(text);
    return count;
}

// What is left over is set against the peak, and temporary blocks against all, so that trifles go first.
static double weight_of(const struct screen *screen, enum heap_topic topic, const struct heap_site *site) {
    const struct heap_sum *totals = screen->story.sites.totals;
    int64_t whole = topic == TOPIC_TEMPORARY ? totals[TOPIC_ALLOCATED].blocks.value
                    : topic == TOPIC_ALLOCATED
                        ? totals[topic].bytes.value
                        : MAX(totals[topic].bytes.value, totals[TOPIC_PEAK].bytes.value);
    return (double)heap_measure_of(site->sums, topic).value / (double)MAX(whole, 1);
}

// Drops the least of the last rows. False where none can go.
static bool drop_row(struct screen *screen) {
    struct section *chosen = NULL;
    double least = INFINITY;
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        struct section *section = &screen->sections[topic];
        if (section->shown <= (topic == TOPIC_ALLOCATED ? 2U : 1U)) continue; // By bytes, and by calls.
        double weight = weight_of(screen, topic, section->sites.items[section->shown - 1]);
        if (weight <= least) chosen = section, least = weight;
    }
    if (chosen) chosen->shown--;
    return chosen;
}

static void print_screen(struct screen *screen) {
    struct page page = screen->request->page;
    while (is_fitted(&page) && count_lines(screen) > SCREEN_LINES && drop_row(screen)) continue;
    if (!page.columns) page.columns = COLUMNS_IN_LOGS;
    print_text(screen, &page);
}

static void print_data(const struct screen *screen) {
    struct table table = table_for(screen->request->report);
    add_columns(&table, screen);
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++) add_rows(&table, screen, topic);
    heap_story_add_facts(&screen->story, &table);
    char *growth = heap_story_growth(&screen->story);
    if (growth) table_add_note(&table, memory_format("Growing heap: %s", growth));
    free(growth);
    heap_notes_add_unseen(&table, &screen->request->report->profile);
    struct page unlimited = screen->request->page;
    unlimited.row_limit = 0;
    table_print(&table, &unlimited);
    table_free(&table);
}

bool memory_print(const struct request *request) {
    struct screen screen = {request, .keys = request->keys ? request->keys : KEY_COMMAND};
    screen.story = heap_story_of(request->report, screen.keys);
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++) rank_sites(&screen, topic);
    if (request->page.format != PAGE_TEXT)
        print_data(&screen);
    else if (!screen.story.is_empty)
        print_screen(&screen);
    else
        heap_notes_print(&request->report->profile, heap_story_why_empty(&screen.story), &request->page);
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++) VECTOR_FREE(&screen.sections[topic].sites);
    heap_story_free(&screen.story);
    return true;
}
