// Lambdas, overloads and instances of templates, all local to this file and inlined. Each burns 60 ms.
#include "burn.h"

#define INLINED __attribute__((always_inline))

// gcc would merge identical ones.
#define WORK FOR_CPU_MS(60) SPIN(200000 + __COUNTER__)

static inline INLINED void convert(int) { WORK; }
static inline INLINED void convert(const char *, unsigned long &) { WORK; }

namespace {
template <class Element> struct a_table_with_a_long_name {
    INLINED void put(Element) const { WORK; }
};
} // namespace

template <class Function> static inline INLINED void apply(Function function) { function(1); }

int main() {
    // clang-format off
    auto first = []() INLINED { WORK; }; auto second = []() INLINED { WORK; };
    // clang-format on
    auto outer = []() INLINED { [](int) INLINED { WORK; }(1); };
    auto generic = [](auto) INLINED { WORK; };
    second();
    first();
    outer();
    generic(1);
    generic(1.0);
    apply([](int) INLINED { WORK; });
    apply([](int) INLINED { WORK; });
    unsigned long size = 0;
    convert(1);
    convert("", size);
    a_table_with_a_long_name<float>().put(1);
    a_table_with_a_long_name<double>().put(1);
}
