// usage: containers SHAPE MS. Walks one container, whose nodes lie between those of an idle one of the same
// type. Each site's line ends in a comment that names it.
#include "../burn.h"

#include <cstring>
#include <list>
#include <map>
#include <unordered_map>

enum { COUNT = 150000 };

static const void *volatile last;

template <class Container> NOINLINE void walk(const Container &container, long milliseconds) {
    FOR_CPU_MS(milliseconds)
    for (const auto &item : container) last = &item;
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *shape = arguments[1];
    if (strcmp(shape, "list") == 0) {
        std::list<long> idle, walked;
        for (int index = 0; index < COUNT; index++) {
            idle.push_back(index);      // list idle
            walked.push_back(random()); // list walked
        }
        walked.sort();
        walk(walked, number(arguments[2]));
        _exit(0);
    }
    if (strcmp(shape, "map") == 0) {
        std::map<long, long> idle, walked;
        for (int index = 0; index < COUNT; index++) {
            idle.emplace_hint(idle.end(), index, index); // map idle
            walked[random()] = index;                    // map walked
        }
        walk(walked, number(arguments[2]));
        _exit(0);
    }
    std::unordered_map<long, long> idle, walked;
    idle.reserve(COUNT);
    walked.reserve(COUNT);
    for (int index = 0; index < COUNT; index++) {
        idle[index] = index;      // hash idle
        walked[random()] = index; // hash walked
    }
    walk(walked, number(arguments[2]));
    _exit(0);
}
