#include "cli/summary.h"

#include "cli/messages.h"
#include "cli/output.h"
#include "output/views/views.h"
#include "query/load.h"

void cli_print_summary(char *path, const char *metric) {
    output_survive_failed_writes();
    struct error error;
    struct report report;
    if (!report_load(&report,
                     &(struct report_options){.paths = &path,
                                              .path_count = 1,
                                              .frames = FRAMES_BOTH,
                                              .keeps_heap = true,
                                              .metric_name = metric},
                     &error)) {
        cli_message("%s", error.text);
        return;
    }
    struct request request = {.report = &report, .error = &error};
    output_describe(stderr, &request.page);
    page_print_blank_line(&request.page); // Sets it off from the program's own output.
    summary_print(&request);
    report_free(&report);
}
