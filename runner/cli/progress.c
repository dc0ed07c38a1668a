#include "cli/progress.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"

#include <stdlib.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define REDRAW_NS (100 * NS_PER_MS)
enum { MIN_COLUMNS = 8, USUAL_COLUMNS = 80 };

void progress_show(const char *activity) {
    static uint64_t drawn_ns; // Zero while there is no line.
    if (!activity) {
        if (drawn_ns) fputs(ERASE_LINE, stderr);
        drawn_ns = 0;
        return;
    }
    // Not on a pipe or file, nor as a job in the background.
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()) ||
        clock_now_ns() - drawn_ns < REDRAW_NS)
        return;
    drawn_ns = clock_now_ns();
    size_t columns = output_columns(stderr);
    char *line = memory_format("tickprof: %s", activity);
    char *fitted = text_fit(line, (columns < MIN_COLUMNS ? USUAL_COLUMNS : columns) - 1);
    fprintf(stderr, ERASE_LINE "%s", fitted);
    free(fitted);
    free(line);
}
