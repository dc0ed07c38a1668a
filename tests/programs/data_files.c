// data_files MS: maps two files in turn, each for a moment, and reads each in a function of its own.
#include "burn.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { BYTES = 1 << 20, TURNS = 50000 };

#define READER(name)                                                                                         \
    NOINLINE static size_t name(const unsigned char *bytes) {                                                \
        size_t at = 0;                                                                                       \
        for (long turn = 0; turn < TURNS; turn++) at = (at + bytes[at] + 4160) % BYTES;                      \
        return at;                                                                                           \
    }

READER(read_first)
READER(read_second)

static void visit(int file, size_t (*reader)(const unsigned char *)) {
    unsigned char *bytes = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE, file, 0);
    CHECK(bytes != MAP_FAILED && reader(bytes) < BYTES && munmap(bytes, BYTES) == 0);
}

int main(int count, char **arguments) {
    int first = open("first", O_RDWR | O_CREAT, 0600), second = open("second", O_RDWR | O_CREAT, 0600);
    CHECK(count == 2 && ftruncate(first, BYTES) == 0 && ftruncate(second, BYTES) == 0);
    FOR_CPU_MS(number(arguments[1])) {
        visit(first, read_first);
        visit(second, read_second);
    }
}
