// Writes 1 MB blocks to a pipe that its child reads, until the file "stop" exists. A write that comes back
// short or fails, or a byte out of place, is fatal.
#include "burn.h"

#include <string.h>

enum { BLOCK = 1 << 20 };

static unsigned char block[BLOCK];

static void read_all(int source) {
    static unsigned char part[50000];
    size_t offset = 0;
    for (ssize_t size; (size = read(source, part, sizeof part));) {
        CHECK(size > 0);
        for (ssize_t index = 0; index < size; index++) CHECK(part[index] == block[offset++ % BLOCK]);
        usleep(50);
    }
    _exit(offset % BLOCK != 0);
}

int main(void) {
    int ends[2];
    for (size_t index = 0; index < BLOCK; index++) block[index] = (unsigned char)(index % 251);
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    close(ends[child == 0]);
    if (child == 0) read_all(ends[0]);
    dprintf(STDOUT_FILENO, "ready\n");
    while (access("stop", F_OK) != 0) CHECK(write(ends[1], block, BLOCK) == BLOCK);
    close(ends[1]);
    return wait_for(child);
}
