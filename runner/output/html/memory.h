// The members of the page's data that only a profile of the heap has.
#ifndef TICKPROF_OUTPUT_HTML_MEMORY_H
#define TICKPROF_OUTPUT_HTML_MEMORY_H

#include "output/json.h"
#include "query/report.h"

// The heap and resident memory over time, and what the hooks could not see.
void html_write_memory(const struct report *report, struct json *json);

// Every step of a level, from which the page finds the peak of any period.
void html_write_steps(const struct report *report, enum heap_value level, struct json *json);

#endif
