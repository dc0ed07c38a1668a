// Four threads throw and catch C++ exceptions through frames with destructors.
// expect: catcher_work=600
// not-as: musl - musl-gcc has no C++ library
#include "burn.h"
#include <stdexcept>
#include <thread>
#include <vector>

struct Guard {
    long &unwound;
    ~Guard() { unwound++; }
};

NOINLINE static void descend(int depth, long &unwound) {
    Guard guard{unwound};
    if (depth == 1) throw std::runtime_error("bottom");
    if (depth > 1) descend(depth - 1, unwound);
}

extern "C" NOINLINE void catcher_work() {
    long caught = 0, unwound = 0;
    for (long long end = thread_cpu_us() + 150000; thread_cpu_us() < end;) {
        for (int i = 0; i < 50; i++) {
            try {
                descend(8, unwound);
            } catch (const std::runtime_error &) {
                caught++;
            }
        }
        SPIN(300000);
    }
    CHECK(caught > 0 && unwound == caught * 8);
}

int main() {
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++) threads.emplace_back(catcher_work);
    for (std::thread &thread : threads) thread.join();
    say("ok");
}
