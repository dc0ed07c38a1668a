#include "store/read/profile_read.h"

#include "store/format.h"
#include "store/read/older_formats.h"

// From format 1 on.
static const struct format_step *const steps[] = {&format_1_step};
enum { STEP_COUNT = FORMAT_VERSION - 1 };
_Static_assert(sizeof steps == STEP_COUNT * sizeof(void *), "each older format has a step");

static void note_added_columns(struct reading *reading) {
    for (size_t index = reading->source->version - 1; index < STEP_COUNT; index++)
        for (size_t column = 0; column < steps[index]->added_column_count; column++)
            VECTOR_PUSH(&reading->added_columns, steps[index]->added_columns[column]);
}

static void read_table(struct loader *loader, enum table_id table) {
    for (size_t index = loader->reading.source->version - 1; index < STEP_COUNT; index++) {
        if (!steps[index]->stand_ins[table]) continue;
        steps[index]->stand_ins[table](loader);
        return;
    }
    loader_read_table(loader, table);
}

bool profile_read(struct profile *profile, const char *path, struct profile_visitor visitor,
                  struct error *error) {
    struct source source;
    if (!source_open(&source, path, error)) return false;
    profile->is_recording = source.is_recording;
    struct loader loader = {
        .reading = {.source = &source, .error = error}, .profile = profile, .visitor = visitor};
    note_added_columns(&loader.reading);
    for (enum table_id table = 0; table <= TABLE_SAMPLES && !loader.reading.failed; table++)
        read_table(&loader, table);
    loader_free(&loader);
    source_close(&source);

    if (loader.reading.failed) return false;
    return profile->runs.count ||
           error_set(error, "%s holds no run: %s", path,
                     source.is_recording ? "its recording has only just begun"
                                         : "its recording was cut short before anything was saved");
}
