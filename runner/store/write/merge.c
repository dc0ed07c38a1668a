#include "store/write/merge.h"

#include "store/write/insert.h"

static void write_sample(void *writer, const struct sample_row *sample) { insert_new_sample(writer, sample); }

// A fresh writer numbers rows from 1, as the combiner does, so ids carry over.
static void write_tables(const struct profile *profile, struct writer *writer) {
    for (enum table_id id = 0; id < TABLE_FIRST_STREAMED; id++)
        for (size_t row_id = 1; row_id <= profile_row_count(profile, &format_tables[id]); row_id++)
            insert_new_row(writer, id, profile_row(profile, &format_tables[id], row_id));
}

bool merge_files(struct combiner *combiner, char *const *paths, size_t count, struct writer *writer,
                 struct error *error) {
    for (size_t index = 0; index < count && !writer->failed; index++)
        if (!combiner_read(combiner, paths[index], (struct profile_visitor){write_sample, writer}, error))
            return false;
    write_tables(combiner->profile, writer);
    insert_flush(writer);
    return true;
}
