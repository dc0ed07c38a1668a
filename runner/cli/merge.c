// tickprof merge
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/subcommand.h"

#include "store/write/merge.h"

#include <sys/stat.h>

struct merge_settings {
    const char *output; // NULL for the next default name.
    bool replaces;
};

static bool is_among(const char *path, char **files) {
    struct stat wanted, found;
    for (; path && *files && stat(path, &wanted) == 0; files++)
        if (stat(*files, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
            return true;
    return false;
}

static bool merge(struct combiner *combiner, char **files, size_t count, struct writer *writer,
                  struct error *error) {
    bool merged = merge_files(combiner, files, count, writer, error) && writer_close(writer, error);
    if (merged) {
        int64_t run_count = (int64_t)combiner->profile->runs.count;
        cli_warn_of_repetition(combiner->repeated);
        cli_message("merged %s run%s into %s", text_count(run_count).text, text_plural(run_count),
                    writer_path(writer));
    }
    writer_free(writer);
    return merged;
}

static int run(void *context, char **files) {
    const struct merge_settings *settings = context;
    size_t count = 0;
    while (files[count]) count++;
    if (!count) return cli_fail("merge needs profiles, as in `tickprof merge -o job.db job.*.db`");
    if (is_among(settings->output, files))
        return cli_fail("%s is one of the files to merge: give -o another name", settings->output);

    output_survive_failed_writes();
    struct error error;
    struct writer *writer = writer_create(settings->output, settings->replaces, &error);
    struct profile profile = {0};
    struct combiner combiner = {.profile = &profile};
    bool merged = writer && merge(&combiner, files, count, writer, &error);
    combiner_free(&combiner);
    profile_free(&profile);
    return merged ? EXIT_SUCCESS : cli_fail("%s", error.text);
}

static const struct cli_option options[] = {
    {"output", 'o', "OUT", .values.kind = VALUE_FILE, SETS_TEXT(struct merge_settings, output),
     .help = "the new profile; by default the next tickprof-NNN.db"},
    {"force", SETS_TRUE(struct merge_settings, replaces), .help = "replace OUT if it exists"},
    {0},
};

const struct subcommand merge_subcommand = {
    .name = "merge",
    .purpose = "make one profile of several, such as the ranks of an MPI job",
    .usage = "merge [OPTION...] FILE...",
    .description = "Writes the FILEs as one profile, which keeps every run, rank and sample. The FILEs stay "
                   "as they are.",
    .examples = "tickprof merge -o job.db tickprof-000.rank*.db",
    .options = options,
    .operands.kind = VALUE_FILE,
    SETTINGS(struct merge_settings, 0),
    .run = run,
};
