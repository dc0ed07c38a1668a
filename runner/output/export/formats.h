// The formats of `tickprof export`. Each is a file here and a line in formats.c.
#ifndef TICKPROF_OUTPUT_EXPORT_FORMATS_H
#define TICKPROF_OUTPUT_EXPORT_FORMATS_H

#include "output/request.h"

// Ends with a zeroed entry.
extern const struct view formats_of_export[];

// Passes on the notes of memory that the hooks could not see, for which most formats have no room.
void formats_note_unseen_heap(const struct request *request);

view_printer folded_print, pprof_print, speedscope_print, trace_print, callgrind_print;

#endif
