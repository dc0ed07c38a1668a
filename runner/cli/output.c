#include "cli/output.h"

#include "cli/messages.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

size_t output_columns(FILE *out) {
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static bool has_utf8_locale(void) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale) return false;
    bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return is_utf8;
}

void output_describe(FILE *out, struct page *page) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    page->out = out;
    page->columns = output_columns(out);
    page->has_bars = isatty(fileno(out));
    page->has_colour =
        page->has_bars && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    page->has_unicode = page->has_bars && has_utf8_locale();
}

void output_survive_failed_writes(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int output_finish(FILE *out, const char *path) {
    int cause = ferror(out) ? errno : 0;
    bool failed = ferror(out);
    if (fclose(out) != 0) {
        failed = true;
        cause = errno;
    }
    if (!failed || cause == EPIPE) return EXIT_SUCCESS;
    return cli_fail("cannot write %s: %s", path ? path : "to standard output", strerror(cause ? cause : EIO));
}
