#include "metrics/cpu/coarse_threads.h"

#include <stdio.h>

// The note names the first cause.
void coarse_threads_add(struct coarse_threads *threads, const struct fine_answer *answer,
                        struct notes *notes) {
    if (answer->was_ordered) return;
    if (!*threads->text)
        snprintf(threads->text, sizeof threads->text,
                 "sampled only at kernel ticks for some time, for lack of the fine clock: %s.",
                 answer->cause.text);
    notes_count(notes, &(struct note_wording){"no_fine_clock", "thread was", "threads were", threads->text},
                1);
}
