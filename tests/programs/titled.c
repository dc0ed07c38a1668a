// Starts children that write titles over their arguments, as a database server's do.
#include "burn.h"

#include <libgen.h>
#include <stdbool.h>
#include <string.h>

static char *area;
static size_t area_size;

static void set_title(const char *title) {
    memset(area, 0, area_size);
    snprintf(area, area_size, "%s", title);
}

// Returns in the child, with false.
static bool start(const char *title, pid_t *child) {
    if ((*child = fork())) return true;
    set_title(title);
    return false;
}

int main(int count, char **arguments) {
    area = arguments[0];
    area_size = (size_t)(arguments[count - 1] + strlen(arguments[count - 1]) + 1 - area);
    pid_t child;
    int ready[2];
    CHECK(pipe(ready) == 0);

    // It has no sample and no exit: it outlives the run.
    if (!start("db: walwriter", &child)) {
        CHECK(write(ready[1], "", 1) == 1);
        for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
        sleep(60);
        return 0;
    }
    CHECK(read(ready[0], &(char){0}, 1) == 1);
    for (int index = 0; index < 4; index++) {
        if (!start("db: brief worker", &child)) return 0;
        CHECK(wait_for(child) == 0);
    }
    if (!start("db: checkpointer", &child)) {
        // The runner reads a title when it gets to a sample. It may be half a second late for this one to
        // win.
        usleep(600000);
        BURN(300);
        usleep(200000);
        set_title("db: shutting down");
        return 0;
    }
    CHECK(wait_for(child) == 0);
    if (!start("db: launcher", &child)) return execlp("true", "true", (char *)NULL);
    CHECK(wait_for(child) == 0);
    dirname(arguments[0]);
    BURN(50);
    return 0;
}
