#include "output/views/heap_story.h"

#include "base/clock.h"
#include "output/heap_notes.h"
#include "output/request.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define NOTABLE_MARGIN 0.05

enum {
    MAX_NAME_COLUMNS = 60,
    MANY_HOLDERS = 10, // Among so many processes, some will have had no sample.
};

static bool is_empty(const struct heap_sites *sites) {
    for (enum heap_topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (sites->totals[topic].bytes.value || sites->totals[topic].blocks.value) return false;
    return true;
}

struct heap_story heap_story_of(const struct report *report, unsigned keys) {
    if (!report->options.keeps_heap || !heap_is_known(&report->profile)) return (struct heap_story){0};
    struct heap_story story = {report, heap_sites_build(report, keys),
                               .has_unseen = heap_has_unseen(&report->profile)};
    story.growth = heap_growth_find(report, &story.sites);
    story.is_empty = is_empty(&story.sites);
    return story;
}

void heap_story_free(struct heap_story *story) { heap_sites_free(&story->sites); }

bool heap_story_has_topic(const struct heap_story *story, enum heap_topic topic) {
    const bool *has_fate = story->sites.has_fate;
    if (topic == TOPIC_TEMPORARY) return story->sites.totals[TOPIC_ALLOCATED].blocks.value > 0;
    if (topic == TOPIC_STILL_LIVE) return has_fate[FATE_KILLED] || has_fate[FATE_RUNNING];
    if (topic == TOPIC_NEVER_FREED && heap_story_has_topic(story, TOPIC_STILL_LIVE))
        return story->sites.totals[topic].bytes.value > 0;
    return topic != TOPIC_NEVER_FREED || has_fate[FATE_EXITED];
}

static struct short_text text_bytes(int64_t bytes) { return unit_text(METRIC_BYTES, bytes); }

static bool has_notable_margin(struct amount bytes) {
    return bytes.value > 0 && amount_margin(bytes) > NOTABLE_MARGIN * (double)bytes.value;
}

struct short_text heap_story_size(struct amount bytes) {
    struct short_text size = text_bytes(bytes.value), result = size;
    if (has_notable_margin(bytes))
        snprintf(result.text, sizeof result.text, "%.24s +/-%.0f%%", size.text,
                 fmin(100 * amount_margin(bytes) / (double)bytes.value, 999));
    return result;
}

bool heap_story_shows_margin(const struct heap_story *story) {
    for (enum heap_topic topic = TOPIC_PEAK; topic <= TOPIC_STILL_LIVE; topic++)
        if (has_notable_margin(story->sites.totals[topic].bytes)) return true;
    return false;
}

// " in 1,200 blocks"
static struct short_text text_blocks(struct amount blocks) {
    struct short_text result = {""};
    if (blocks.value > 0)
        snprintf(result.text, sizeof result.text, " in %s%.26s block%s", blocks.variance > 0 ? "about " : "",
                 text_count(blocks.value).text, text_plural(blocks.value));
    return result;
}

static int64_t count_holders(const struct heap_story *story, enum heap_topic topic) {
    const struct report *report = story->report;
    struct map processes = {0};
    VECTOR_EACH (bucket, &report->heap.buckets) {
        const struct process_row *process = report_process_of(report, bucket->thread_id);
        bool has_exited = heap_fate_of(report, process) == FATE_EXITED;
        if (topic == TOPIC_NEVER_FREED && story->sites.is_runtimes[bucket - report->heap.buckets.items])
            continue;
        if (!bucket->is_left_out &&
            bucket->amounts[topic == TOPIC_PEAK ? HEAP_PEAK : HEAP_LEAKED].value > 0 &&
            (topic == TOPIC_PEAK || has_exited == (topic == TOPIC_NEVER_FREED)))
            map_put(&processes, MAP_KEY(process->id, 0), true);
    }
    int64_t count = (int64_t)processes.count;
    map_free(&processes);
    return count;
}

static struct short_text text_holders(const struct heap_story *story, enum heap_topic topic) {
    struct short_text result = {""};
    int64_t count = count_holders(story, topic);
    bool may_miss_some = count >= MANY_HOLDERS && story->sites.totals[topic].bytes.variance > 0;
    if (count > 1)
        snprintf(result.text, sizeof result.text, ", by %s%.20s processes", may_miss_some ? "at least " : "",
                 text_count(count).text);
    return result;
}

static char *describe_peak(const struct heap_story *story) {
    const struct report *report = story->report;
    const heap_peak_list *peaks = &report->heap.peaks;
    struct short_text size = heap_story_size(story->sites.totals[TOPIC_PEAK].bytes);
    int64_t highest = 0;
    VECTOR_EACH (peak, peaks) highest = MAX(highest, peak->bytes);
    if (peaks->count > 1)
        return memory_format("%s in the highest of %s runs, and %s summed over them",
                             text_bytes(highest).text, text_count((int64_t)peaks->count).text, size.text);
    if (highest != story->sites.totals[TOPIC_PEAK].bytes.value)
        return memory_format("%s of the heap's %s %s", size.text, text_bytes(highest).text,
                             request_peak_time(peaks).text);
    if (!highest) return memory_copy_string("none of the blocks that were sampled was live");
    return memory_format("%s %s%s", size.text, request_peak_time(peaks).text,
                         text_holders(story, TOPIC_PEAK).text);
}

static struct short_text text_when_live(const struct heap_story *story) {
    const struct report *report = story->report;
    if (!story->sites.has_fate[FATE_RUNNING]) return (struct short_text){" when killed"};
    struct short_text result = {" when the recording ended"};
    if (report->profile.is_recording) result = (struct short_text){" so far"};
    if (report->options.has_period && report->options.to_ns <= report->profile.runs.items[0].elapsed_ns)
        snprintf(result.text, sizeof result.text, " at %.32s", text_duration(report->options.to_ns).text);
    return result;
}

static bool has_pauses(const struct profile *profile) {
    PROFILE_EACH (task, profile, tasks)
        if (task->kind == TASK_PAUSE) return true;
    return false;
}

static char *describe_leftovers(const struct heap_story *story, enum heap_topic topic) {
    const struct report *report = story->report;
    const struct heap_sites *sites = &story->sites;
    const struct heap_sum *sum = &sites->totals[topic];
    if (sum->bytes.value <= 0)
        return memory_copy_string(
            story->has_unseen              ? "unknown, since not all memory could be seen"
            : report->is_narrowed          ? "nothing in the selection"
            : has_pauses(&report->profile) ? "none of the blocks that were kept between the pauses"
            : sites->totals[TOPIC_ALLOCATED].bytes.variance > 0 ? "none of the blocks that were sampled"
                                                                : "nothing");
    return memory_format("%s%s%s%s%s", heap_story_size(sum->bytes).text, text_blocks(sum->blocks).text,
                         topic == TOPIC_STILL_LIVE ? text_when_live(story).text : "",
                         text_holders(story, topic).text, story->has_unseen ? ", of what was seen" : "");
}

static char *describe(const struct heap_story *story, enum heap_topic topic) {
    const struct heap_sum *totals = story->sites.totals;
    int64_t calls = totals[TOPIC_ALLOCATED].blocks.value,
            temporary = MIN(totals[TOPIC_TEMPORARY].blocks.value, calls);
    switch (topic) {
    case TOPIC_PEAK: return describe_peak(story);
    case TOPIC_ALLOCATED:
        return memory_format("%s in %s call%s", text_bytes(totals[topic].bytes.value).text,
                             text_count(calls).text, text_plural(calls));
    case TOPIC_TEMPORARY:
        return memory_format("%s%s of those calls", totals[topic].blocks.variance > 0 ? "about " : "",
                             text_percent(temporary, calls).text);
    default: return describe_leftovers(story, topic);
    }
}

static const char *const terms[TOPIC_COUNT] = {
    "Peak heap:", "Never freed:", "Still live:", "Allocated:", "Freed at once:"};

static char *headline_with(const char *term, const struct heap_story *story, enum heap_topic topic) {
    struct short_text apart = {""};
    if (topic == TOPIC_NEVER_FREED && story->sites.runtime_bytes > 0)
        snprintf(apart.text, sizeof apart.text, " (+%.12s kept by the runtime)",
                 text_bytes(story->sites.runtime_bytes).text);
    char *text = describe(story, topic), *line = memory_format("%-11s %s%s", term, text, apart.text);
    free(text);
    return line;
}

char *heap_story_headline(const struct heap_story *story, enum heap_topic topic) {
    return headline_with(terms[topic], story, topic);
}

char *heap_story_site(const struct heap_story *story, const struct heap_site *site) {
    const struct report *report = story->report;
    const struct profile_frame *frame = site->subject.frame;
    char *label = report_function_label(report, frame->function_id),
         *name = namesakes_brief(report->names.namesakes, label);
    char *fitted = namesakes_fit(NULL, name, MAX_NAME_COLUMNS);
    struct memory_stream text;
    memory_stream_open(&text);
    fputs(fitted, text.file);
    if (frame->file_id && frame->line)
        fprintf(text.file, " (%s:%" PRIu32 ")", basename(report_file_path(report, frame->file_id)),
                frame->line);
    if (story->sites.has_several_programs)
        fprintf(text.file, " in %s", report_program_of(report, site->subject.thread_id)->name);
    free(fitted);
    free(name);
    free(label);
    return memory_stream_close(&text);
}

char *heap_story_growth(const struct heap_story *story) {
    const struct heap_growth *growth = &story->growth;
    if (!growth->site) return NULL;
    char *site = heap_story_site(story, growth->site);
    struct short_text rate = text_bytes((int64_t)fmin(
        (double)growth->bytes * NS_PER_SECOND / (double)growth->duration_ns, (double)PROFILE_MAX_NS));
    const char *end = growth->ends_freed ? "until it was freed near the end" : "and did not level off";
    char *text = growth->site_bytes >= growth->bytes
                     ? memory_format("%s added %s/s for %s, %s.", site, rate.text,
                                     text_duration(growth->duration_ns).text, end)
                     : memory_format("it grew by %s/s for %s, %s; %s added %s of that.", rate.text,
                                     text_duration(growth->duration_ns).text, end, site,
                                     text_percent(growth->site_bytes, growth->bytes).text);
    free(site);
    return text;
}

const char *heap_story_why_empty(const struct heap_story *story) {
    const struct profile *profile = &story->report->profile;
    if (story->report->is_narrowed) return "No allocation that was seen is selected.";
    if (story->has_unseen) return HEAP_NOTHING_SEEN;
    if (profile->is_recording) return "No allocation has been recorded yet.";
    PROFILE_EACH (run, profile, runs)
        if (!run->finished) return "The run was cut short before any allocation was recorded.";
    return "No allocation was made while collection was on.";
}

static void print_topic(const struct heap_story *story, enum heap_topic topic, const struct page *page) {
    if (!heap_story_has_topic(story, topic)) return;
    // The summary's labels have room for eleven characters.
    char *headline = headline_with(topic == TOPIC_NEVER_FREED ? "Not freed:" : terms[topic], story, topic);
    const struct heap_site *top = heap_sites_find_largest(story->report, &story->sites, topic);
    page_print_line(page, "%s", headline);
    free(headline);
    if (!top) return;
    char *site = heap_story_site(story, top);
    int64_t whole = story->sites.totals[topic].bytes.value;
    page_print_line(page, "            %s from %s",
                    text_percent(MIN(top->sums[topic].bytes.value, whole), whole).text, site);
    free(site);
}

void heap_story_print(const struct heap_story *story, const struct page *page) {
    if (!story->report) return;
    if (story->is_empty) {
        page_print_line(page, "Heap:       %s%s", heap_story_why_empty(story),
                        story->has_unseen ? " See the notes." : "");
        return;
    }
    for (enum heap_topic topic = 0; topic < TOPIC_TEMPORARY; topic++) print_topic(story, topic, page);
    if (story->has_unseen)
        page_print_line(page,
                        "            Some memory could not be seen, and is in none of these: see the notes.");
}

// A zero would pass for a finding where memory was not seen.
static void add_count(const struct heap_story *story, struct table *table, const char *field, int64_t count) {
    table_add_fact(table, field, COLUMN_INTEGER,
                   count || !story->has_unseen ? NUMBER_CELL(count) : BLANK_CELL);
}

void heap_story_add_facts(const struct heap_story *story, struct table *table) {
    if (!story->report) return;
    const struct heap_use *heap = &story->report->heap;
    const struct heap_sum *totals = story->sites.totals;
    add_count(story, table, "peak_heap_bytes", totals[TOPIC_PEAK].bytes.value);
    table_add_fact(table, "peak_heap_seconds", COLUMN_DURATION,
                   heap->peaks.count == 1 && heap->peaks.items[0].bytes
                       ? NUMBER_CELL(heap->peaks.items[0].time_ns)
                       : BLANK_CELL);
    add_count(story, table, "leaked_bytes", heap->totals[HEAP_LEAKED].value);
    add_count(story, table, "never_freed_bytes", totals[TOPIC_NEVER_FREED].bytes.value);
    add_count(story, table, "runtime_kept_bytes", story->sites.runtime_bytes);
    add_count(story, table, "still_live_bytes", totals[TOPIC_STILL_LIVE].bytes.value);
    add_count(story, table, "allocated_bytes", totals[TOPIC_ALLOCATED].bytes.value);
    add_count(story, table, "allocations_count", totals[TOPIC_ALLOCATED].blocks.value);
    add_count(story, table, "temporary_count", totals[TOPIC_TEMPORARY].blocks.value);
    table_add_fact(table, "heap_unseen", COLUMN_FLAG, NUMBER_CELL(story->has_unseen));
}
