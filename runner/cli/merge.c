// tickprof merge
#include "cli/cli.h"

#include "base/text.h"
#include "cli/output.h"
#include "store/write/merge.h"

#include <getopt.h>
#include <sys/stat.h>

enum { FORCE = 256 };

static int print_help(void) {
    fputs("Usage: tickprof merge [OPTION...] FILE...\n"
          "\n"
          "Writes the FILEs as one profile, which keeps every run, rank and sample. The FILEs stay as they "
          "are.\n"
          "\n"
          "Options:\n"
          "  -o, --output OUT  the new profile; by default the next tickprof-NNN.db\n"
          "      --force       replace OUT if it exists\n"
          "\n"
          "Examples:\n"
          "  tickprof merge -o job.db tickprof-000.rank*.db\n",
          stdout);
    return output_finish(stdout, NULL);
}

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

int cli_merge(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"force", no_argument, NULL, FORCE},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *output = NULL;
    bool replaces = false;
    for (int option; (option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        switch (option) {
        case 'o': output = optarg; break;
        case FORCE: replaces = true; break;
        case 'h': return print_help();
        default: return cli_bad_option(option, argv);
        }
    }
    if (optind == argc) return cli_fail("merge needs profiles, as in `tickprof merge -o job.db job.*.db`");
    if (is_among(output, argv + optind))
        return cli_fail("%s is one of the files to merge: give -o another name", output);

    output_survive_failed_writes();
    struct error error;
    struct writer *writer = writer_create(output, replaces, &error);
    struct profile profile = {0};
    struct combiner combiner = {.profile = &profile};
    bool merged = writer && merge(&combiner, argv + optind, (size_t)(argc - optind), writer, &error);
    combiner_free(&combiner);
    profile_free(&profile);
    return merged ? EXIT_SUCCESS : cli_fail("%s", error.text);
}
