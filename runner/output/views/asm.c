// The instructions of a function with the value of each. An inlined function is shown inside its hosts.
#include "output/views/views.h"

#include "output/source_text.h"
#include "output/views/annotation.h"
#include "output/views/disassembly.h"

#include <inttypes.h>
#include <string.h>

#define MAX_GAP_INSTRUCTIONS 200
#define MAX_GAP_IN_HOST 12

struct hit {
    size_t section; // One for each listing, in the order of their hottest instructions.
    const struct listing *listing;
    const struct profile_location *location;
    const struct flat_row *row;
};

typedef VECTOR(struct hit) hit_list;

// By index of frame.
static const struct profile_location **find_locations(const struct profile *profile) {
    const struct profile_location **locations =
        (const struct profile_location **)memory_zeroed(profile->frames.count, sizeof(void *));
    PROFILE_EACH (location, profile, locations)
        for (size_t depth = 0; depth < location->frame_count; depth++)
            locations[location->first_frame + depth] = location;
    return locations;
}

struct addressing {
    const struct profile *profile;
    const struct profile_location **locations;
};

static const struct profile_location *location_of(const struct addressing *addressing,
                                                  const struct profile_frame *frame) {
    return addressing->locations[frame - addressing->profile->frames.items];
}

static struct map_key by_location(const void *addressing, unsigned keys, struct subject subject) {
    return MAP_KEY((uintptr_t)location_of(addressing, subject.frame), keys);
}

static int compare_hits(const void *left_item, const void *right_item) {
    const struct hit *left = left_item, *right = right_item;
    return left->section != right->section ? COMPARE(left->section, right->section)
                                           : COMPARE(left->location->address, right->location->address);
}

static struct cell line_cell(struct table *table, const struct request *request,
                             const struct profile_location *location) {
    const struct profile_frame *frames = &request->report->profile.frames.items[location->first_frame];
    size_t depth = location->frame_count - 1;
    while (depth > 0 && !request->is_chosen[frames[depth].function_id]) depth--;
    if (!frames[depth].line) return BLANK_CELL;
    const char *file = basename(report_file_path(request->report, frames[depth].file_id));
    return TEXT_CELL(table_keep(table, memory_format("%s:%" PRIu32, file, frames[depth].line)));
}

static void add_section(struct table *table, const struct request *request, const struct hit *first,
                        const struct hit *end, int64_t hottest) {
    const struct profile *profile = &request->report->profile;
    const struct listing *listing = first->listing;
    const struct instruction *instructions = listing->instructions.items;
    size_t count = listing->instructions.count;
    const char *module = basename(PROFILE_ROW(profile, modules, first->location->module_id)->path);
    bool is_owner = request->is_chosen[profile->frames.items[first->location->first_frame].function_id];
    annotation_add_heading(table, is_owner ? "" : "Inlined into ", listing->owner, module);

    bool *is_shown = memory_zeroed(count, sizeof *is_shown);
    is_shown[0] = is_shown[count - 1] = is_owner;
    size_t index = 0;
    for (const struct hit *hit = first; hit < end; hit++) {
        while (index + 1 < count && instructions[index].end <= hit->location->address) index++;
        is_shown[index] = true;
    }
    source_text_widen(is_shown, count, is_owner ? MAX_GAP_INSTRUCTIONS : MAX_GAP_IN_HOST);
    for (index = 0; index < count; index++) {
        if (!is_shown[index] && (index == 0 || is_shown[index - 1]))
            table_add_remark(table, memory_copy_string(TABLE_GAP), 0);
        if (!is_shown[index]) continue;
        struct flat_row sum = {0};
        struct cell line = BLANK_CELL;
        for (; first < end && first->location->address < instructions[index].end; first++) {
            amount_add(&sum.self, first->row->self);
            amount_add(&sum.total, first->row->total);
            line = line_cell(table, request, first->location);
        }
        annotation_add_cells(table, request, &sum, hottest);
        TABLE_ADD_CELLS(
            table, TEXT_CELL(module), TEXT_CELL(listing->owner), line,
            TEXT_CELL(table_keep(table, memory_format("0x%" PRIx64, instructions[index].address))),
            TEXT_CELL(instructions[index].text));
    }
    free(is_shown);
}

// By module id: the CPU of a run that has samples in or below it.
static const char **find_architectures(const struct report *report) {
    const struct profile *profile = &report->profile;
    const char **of_modules = (const char **)memory_zeroed(profile->modules.count + 1, sizeof(char *));
    bool *is_seen = memory_zeroed(profile->stacks.count + 1, sizeof *is_seen);
    VECTOR_EACH (bucket, &report->buckets)
        for (uint32_t id = bucket->stack_id; id && !is_seen[id];
             id = PROFILE_ROW(profile, stacks, id)->parent_id) {
            is_seen[id] = true;
            uint32_t location_id = PROFILE_ROW(profile, stacks, id)->location_id;
            of_modules[PROFILE_ROW(profile, locations, location_id)->module_id] =
                report_run_of(report, bucket->thread_id)->architecture;
        }
    free(is_seen);
    return of_modules;
}

// Code that cannot be read leaves its cause in the request's error.
static hit_list find_hits(const struct request *request, struct disassembler *disassembler,
                          const struct addressing *addressing, const struct groups *groups,
                          const flat_list *rows) {
    hit_list hits = {0};
    struct map sections = {0};
    const char **architectures = find_architectures(request->report);
    // The stack of any other metric ends within a call.
    bool is_timed = request->report->metric.modes || metric_is(&request->report->metric, METRIC_NAME_CPU);
    VECTOR_EACH (row, rows) {
        const struct profile_location *location = location_of(addressing, groups_frame(groups, row->code));
        struct listing *listing = NULL;
        if (location->module_id)
            listing = disassembler_find(
                disassembler, PROFILE_ROW(addressing->profile, modules, location->module_id),
                architectures[location->module_id], location->address, request->error);
        else
            error_set(request->error, "cannot disassemble what is in no binary");
        if (!listing) continue;
        if (is_timed && row->self.value) VECTOR_PUSH(&listing->executed, location->address);
        struct map_key key = MAP_KEY((uintptr_t)listing, 0);
        if (!map_get(&sections, key)) map_put(&sections, key, sections.count + 1);
        VECTOR_PUSH(&hits, {map_get(&sections, key), listing, location, row});
    }
    disassembler_decode(disassembler);
    map_free(&sections);
    free((void *)architectures);
    VECTOR_SORT(&hits, compare_hits);
    return hits;
}

static void print_hits(const struct request *request, const hit_list *hits, const flat_list *rows) {
    struct table table = table_for(request->report);
    annotation_add_columns(&table);
    TABLE_ADD_COLUMNS(&table, COLUMN(NULL, "module", TEXT), COLUMN(NULL, "function", NAME),
                      OPTIONAL_COLUMN("Line", "place", PATH), COLUMN("Address", "address", TEXT),
                      COLUMN("Instruction", "instruction", TEXT));
    for (size_t first = 0, end = 0; first < hits->count; first = end) {
        while (end < hits->count && hits->items[end].section == hits->items[first].section) end++;
        add_section(&table, request, &hits->items[first], &hits->items[end], rows->items[0].total.value);
        const struct module_row *module =
            PROFILE_ROW(&request->report->profile, modules, hits->items[first].location->module_id);
        if (!*module->build_id)
            table_add_note(&table, memory_format("%s may have changed: it has no build id.", module->path));
    }
    if (hits->count < rows->count)
        table_add_note(&table, memory_format("Some code is left out: %s.", request->error->text));
    annotation_finish(request, &table);
}

bool asm_print(const struct request *request) {
    struct addressing addressing = {&request->report->profile, find_locations(&request->report->profile)};
    struct groups groups = groups_build_with(request->report, KEY_LINE, by_location, &addressing);
    flat_list rows = annotation_find_rows(request, &groups);
    struct disassembler *disassembler = disassembler_create(request->search_folders.items);
    hit_list hits = find_hits(request, disassembler, &addressing, &groups, &rows);
    bool is_shown = hits.count || !rows.count;
    if (is_shown) print_hits(request, &hits, &rows);
    disassembler_free(disassembler);
    VECTOR_FREE(&hits);
    VECTOR_FREE(&rows);
    groups_free(&groups);
    free((void *)addressing.locations);
    return is_shown;
}
