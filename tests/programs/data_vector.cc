// data_vector MS: spends that long on a random gather over a std::vector, and on one over a static member.
#include "burn.h"

#include <vector>

enum { WORDS = 1 << 21, TURNS = 20000 };

namespace store {
struct Cache {
    static unsigned long words[WORDS];
};
unsigned long Cache::words[WORDS];
} // namespace store

NOINLINE static unsigned long gather(const std::vector<unsigned long> &words, unsigned long state) {
    for (long turn = 0; turn < TURNS; turn++) state = words[state % WORDS] + state / WORDS; // gathers
    return state;
}

NOINLINE static unsigned long look_up(unsigned long state) {
    for (long turn = 0; turn < TURNS; turn++) state = store::Cache::words[state % WORDS] + state / WORDS;
    return state;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    std::vector<unsigned long> words(WORDS); // allocates
    unsigned long state = 1, *first = words.data();
    for (size_t index = 0; index < WORDS; index++)
        first[index] = store::Cache::words[index] = (state = state * 6364136223846793005 + 1) >> 20;
    FOR_CPU_MS(number(arguments[1])) state = gather(words, state + (unsigned long)until_);
    FOR_CPU_MS(number(arguments[1])) state = look_up(state + (unsigned long)until_);
    return state == 0;
}
