// Each function leaks 1 MB or more through another layer of a library, or through a wrapper of its own.
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define SITE extern "C" __attribute__((noinline)) void

constexpr size_t size = 1 << 20;
const void *volatile kept;

struct Page {
    char bytes[size];
};

extern "C" __attribute__((noinline)) void *checked_alloc(size_t bytes) {
    void *block = malloc(bytes);
    if (!block) abort();
    return block;
}

SITE by_new() {
    kept = new Page; // by_new
}

SITE by_vector() {
    auto *numbers = new std::vector<long>;
    kept = numbers;
    while (numbers->size() < size / sizeof(long)) numbers->push_back(1); // by_vector
}

SITE by_map() {
    kept = &(*new std::map<int, Page>)[1]; // by_map
}

SITE by_shared_pointer() {
    kept = new auto(std::make_shared<Page>()); // by_shared_pointer
}

SITE by_string_and_strdup() {
    auto *text = new std::string(size, 'x'); // by_string_and_strdup
    kept = strdup(text->c_str());            // by_string_and_strdup
}

SITE by_malloc() {
    kept = malloc(size); // by_malloc
}

SITE by_wrapper() {
    kept = checked_alloc(size); // by_wrapper
}

SITE another_user() { kept = checked_alloc(1); }

int main() {
    by_new();
    by_vector();
    by_map();
    by_shared_pointer();
    by_string_and_strdup();
    by_malloc();
    by_wrapper();
    another_user();
    kept = checked_alloc(2);
}
