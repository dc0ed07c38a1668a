// usage: containers SHAPE MS. Walks one container, whose nodes lie between those of an idle one of the same
// type. Each site's line ends in a comment that names it.
#include "../burn.h"

#include <list>
#include <map>
#include <random>
#include <string>
#include <unordered_map>

enum { COUNT = 150000 };

static volatile long total;

template <class Container> NOINLINE void walk(const Container &container, long milliseconds) {
    FOR_CPU_MS(milliseconds) total = std::distance(container.begin(), container.end());
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    std::string shape = arguments[1];
    std::minstd_rand random;
    if (shape == "list") {
        std::list<long> idle, walked;
        for (int index = 0; index < COUNT; index++) {
            idle.push_back(index);            // list idle
            walked.push_back((long)random()); // list walked
        }
        walked.sort();
        walk(walked, number(arguments[2]));
        _exit(0);
    }
    if (shape == "map") {
        std::map<long, long> idle, walked;
        for (int index = 0; index < COUNT; index++) {
            idle.emplace_hint(idle.end(), index, index); // map idle
            walked[(long)random()] = index;              // map walked
        }
        walk(walked, number(arguments[2]));
        _exit(0);
    }
    std::unordered_map<long, long> idle, walked;
    idle.reserve(COUNT);
    walked.reserve(COUNT);
    for (int index = 0; index < COUNT; index++) {
        idle[index] = index;            // hash idle
        walked[(long)random()] = index; // hash walked
    }
    walk(walked, number(arguments[2]));
    _exit(0);
}
