// A function whose mangled name has over 2 KB.
#include "burn.h"

#include <utility>

template <int> struct tag {};

template <int... numbers> NOINLINE void relax(tag<numbers>...) { BURN(60); }

template <int... numbers> static void call(std::integer_sequence<int, numbers...>) {
    relax(tag<numbers>()...);
}

int main() { call(std::make_integer_sequence<int, 400>()); }
