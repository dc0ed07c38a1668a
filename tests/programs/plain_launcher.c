// plain_launcher fork|exec COMMAND...: starts COMMAND at once. It needs no header of the kernel's, and so
// builds for 32 bits too.
#include "burn.h"

#include <string.h>

int main(int argc, char **argv) {
    CHECK(argc > 2);
    pid_t child = strcmp(argv[1], "fork") == 0 ? fork() : 0;
    if (child) return wait_for(child);
    execv(argv[2], argv + 2);
    return 127;
}
