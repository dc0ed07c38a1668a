#include "companions/annotations/library.h"

const struct host *host;

char *library_copy_text(char *to, const char *text, size_t room) {
    for (; room > 1 && *text; room--) *to++ = *text++;
    *to = '\0';
    return to + 1;
}
