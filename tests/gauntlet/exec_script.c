// Execs a script with no "#!" line, which runs one whose interpreter is this program.
// expect: interpreter_work
#include "burn.h"

WORK(interpreter_work)

static void write_script(const char *path, const char *prefix, const char *text) {
    int file = open(path, O_WRONLY | O_CREAT, 0755);
    CHECK(dprintf(file, "%s%s\n", prefix, text) > 0 && close(file) == 0);
}

int main(int argc, char **argv) {
    if (argc == 1) {
        write_script("inner", "#!", argv[0]);
        write_script("outer", "", "./inner");
        CHECK(execl("./outer", "outer", NULL) == -1 && errno == ENOEXEC);
#ifdef __GLIBC__
        return execlp("./outer", "outer", NULL);
#else
        return execlp("sh", "sh", "./outer", NULL); // musl does not turn to the shell by itself.
#endif
    }
    interpreter_work(NULL);
    say("ok");
}
