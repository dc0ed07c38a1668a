// The summary's advice on stripped binaries that hold much of a report's value.
#ifndef TICKPROF_OUTPUT_VIEWS_UNNAMED_CODE_H
#define TICKPROF_OUTPUT_VIEWS_UNNAMED_CODE_H

#include "output/page.h"
#include "query/report.h"

// Says which package or file would name their code. Prints nothing where there are none. It looks at the
// files that the profile names, so it is not for the page, which is shared.
void unnamed_code_print(const struct report *report, const struct page *page);

#endif
