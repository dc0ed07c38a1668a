// phases PARSE_MS SOLVE_MS PRINT_MS: three functions of known CPU time, in turns of a fifth each.
#include "burn.h"

enum { TURNS = 5 };

NOINLINE static void parse(long ms) { BURN(ms); }

NOINLINE static void print(long ms) { BURN(ms); }

NOINLINE static void solve(long ms) {
    BURN(ms / 4);      // The cool line.
    BURN(ms - ms / 4); // The hot line.
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    long parse_ms = number(argv[1]), solve_ms = number(argv[2]), print_ms = number(argv[3]);
    // A function without time is not called, since even that could get a sample.
    for (int turn = 0; turn < TURNS; turn++) {
        if (parse_ms) parse(parse_ms / TURNS);
        if (solve_ms) solve(solve_ms / TURNS);
        if (print_ms) print(print_ms / TURNS);
    }
    return 0;
}
