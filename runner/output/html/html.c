#include "output/html/html.h"

#include "output/diff/changes.h"
#include "output/html/data.h"
#include "output/html/memory.h"
#include "output/html/metrics.h"
#include "output/views/views.h"

#include <string.h>

#define FILE_OF_PAGE(name) ".incbin \"runner/output/html/page/" name "\"\n"
#define EMBED(symbol, files)                                                                                 \
    __asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");                            \
    extern const char symbol[] // NOLINT(bugprone-macro-parentheses)

EMBED(html_frame, FILE_OF_PAGE("page.html"));
EMBED(html_style, FILE_OF_PAGE("page.css"));
EMBED(html_script,
      FILE_OF_PAGE("text.js") FILE_OF_PAGE("model.js") FILE_OF_PAGE("peaks.js") FILE_OF_PAGE("surface.js")
          FILE_OF_PAGE("boxes.js") FILE_OF_PAGE("flame.js") FILE_OF_PAGE("lanes.js")
              FILE_OF_PAGE("timeline.js") FILE_OF_PAGE("memory.js") FILE_OF_PAGE("functions.js")
                  FILE_OF_PAGE("details.js") FILE_OF_PAGE("main.js"));

static void write_summary(const struct report *report, const struct comparison *comparison,
                          struct json *json) {
    struct memory_stream stream;
    memory_stream_open(&stream);
    if (comparison)
        changes_print_head(comparison, &(struct page){.out = stream.file});
    else
        summary_print_head(report, &(struct page){.out = stream.file});
    json_owned_text(json, "summary", memory_stream_close(&stream));
    memory_stream_open(&stream);
    incidents_print(report, &(struct page){.out = stream.file});
    crashes_print(report, &(struct page){.out = stream.file});
    json_owned_text(json, "incidents", memory_stream_close(&stream));
    json_name(json, "command", report->profile.runs.items[0].command);
}

static void write_data(const struct request *request, const struct comparison *comparison) {
    struct json *json = json_start(request->page.out, JSON_IN_SCRIPT);
    write_summary(request->report, comparison, json);
    if (!comparison && heap_is_known(&request->report->profile)) {
        html_write_memory(request->report, json);
        html_write_metrics(request, json);
    } else {
        html_write_samples(request, comparison, json);
    }
    json_finish(json);
}

// Prints the frame up to a placeholder, and returns what follows that.
static const char *print_until(const char *frame, const char *placeholder, FILE *out) {
    const char *found = strstr(frame, placeholder);
    fwrite(frame, 1, (size_t)(found - frame), out);
    return found + strlen(placeholder);
}

void html_print_comparison(const struct request *request, const struct comparison *comparison) {
    FILE *out = request->page.out;
    const char *rest = print_until(html_frame, "/* style */", out);
    fputs(html_style, out);
    rest = print_until(rest, "/* data */", out);
    write_data(request, comparison);
    rest = print_until(rest, "/* script */", out);
    fputs(html_script, out);
    fputs(rest, out);
}

bool html_print(const struct request *request) {
    html_print_comparison(request, NULL);
    return true;
}
