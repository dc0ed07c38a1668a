// What the summary, its findings and `report memory` all say of the heap, in the same words.
#ifndef TICKPROF_OUTPUT_VIEWS_HEAP_STORY_H
#define TICKPROF_OUTPUT_VIEWS_HEAP_STORY_H

#include "base/text.h"
#include "output/table.h"
#include "query/heap_growth.h"

// Zeroed where the report has no heap.
struct heap_story {
    const struct report *report;
    struct heap_sites sites;
    struct heap_growth growth;
    bool has_unseen;
    bool is_empty;
};

// `keys` are as for heap_sites_build.
struct heap_story heap_story_of(const struct report *report, unsigned keys);
void heap_story_free(struct heap_story *story);

// "Never freed" and "Still live" are each told only where some process is of that kind.
bool heap_story_has_topic(const struct heap_story *story, enum heap_topic topic);

// The caller frees these. "Peak heap:  150.0 MB at 2.31 s"; "remember (cache.c:12) in server".
char *heap_story_headline(const struct heap_story *story, enum heap_topic topic);
char *heap_story_site(const struct heap_story *story, const struct heap_site *site);
char *heap_story_growth(const struct heap_story *story); // NULL for none.

// With its margin of error where that is notable: "171.2 MB +/-28%".
struct short_text heap_story_size(struct amount bytes);

// Whether a headline gives its figure's margin of error.
bool heap_story_shows_margin(const struct heap_story *story);

const char *heap_story_why_empty(const struct heap_story *story); // A sentence.

// The summary's lines, and the facts for CSV and JSON.
void heap_story_print(const struct heap_story *story, const struct page *page);
void heap_story_add_facts(const struct heap_story *story, struct table *table);

#endif
