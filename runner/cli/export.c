// tickprof export
#include "cli/cli.h"

#include "cli/viewing.h"
#include "output/export/formats.h"

static int print_help(void) {
    return viewing_help(
        "Usage: tickprof export --format FORMAT [OPTION...] [FILE...]\n"
        "\n"
        "Converts the sum of the FILEs, or the newest tickprof-NNN.db in the working directory.\n"
        "\n"
        "Options:\n"
        "  -f, --format FORMAT    one of the formats below\n"
        "      --group-by KEYS    function, line, file, module, thread, process, command, rank\n"
        "                         or task; or several, with commas. Only for folded\n" VIEWING_HELP
        "      --no-source        put no source text into the page\n"
        "\n"
        "Formats:\n",
        formats_of_export,
        "\n"
        "Examples:\n"
        "  tickprof export --format html -o profile.html\n"
        "  tickprof export --format folded | flamegraph.pl > flames.svg\n"
        "  tickprof export --format pprof -o build.pb.gz build.db\n");
}

static int run(struct viewing *viewing, int argc, char **argv) {
    static const struct option options[] = {
        VIEWING_OPTIONS, VIEWING_OPTION("no-source", no, OPTION_NO_SOURCE), {0}};
    for (int option; (option = getopt_long(argc, argv, VIEWING_SHORT_OPTIONS, options, NULL)) != -1;) {
        int status = option == 'h' ? print_help() : viewing_take_option(viewing, option, argv);
        if (status != VIEWING_CONTINUE) return status;
    }
    const struct view *view = viewing_find(formats_of_export, viewing->format);
    return view ? viewing_run(viewing, view, argv + optind)
                : viewing_fail_unknown(formats_of_export, "format", viewing->format);
}

int cli_export(int argc, char **argv) {
    struct viewing viewing = {0};
    int status = run(&viewing, argc, argv);
    viewing_free(&viewing);
    return status;
}
