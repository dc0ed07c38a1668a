#include "metrics/unseen/allocators.h"

#include "base/memory.h"
#include "code/image/contents.h"
#include "code/image/elf_section.h"
#include "os/files/file.h"

#include <string.h>
#include <sys/param.h>

enum { READ_BYTES = 1 << 20, MAX_CONSTANT_BYTES = 64 << 20, MAX_TEXT_BYTES = 64 };

// Each text is the end of a string, with `$` for its NUL. So tickprof does not find these in its own file.
static const struct {
    enum unseen_cause cause;
    const char *symbol, *text;
} allocators[] = {
    {UNSEEN_JAVA, "JVM_GC", NULL},
    {UNSEEN_V8, "node_module_register", "v8::HandleScope::CreateHandle()$"},
    {UNSEEN_FREE_THREADED, "_Py_MergeZeroLocalRefcount", NULL},
    {UNSEEN_PYTHON, "PyObject_Malloc", "PYTHONMALLOC: unknown allocator$"},
    {UNSEEN_SANITIZER, "__sanitizer_get_heap_size", NULL},
    {UNSEEN_JEMALLOC, "mallocx", "<jemalloc>: Malformed conf string\n$"},
    {UNSEEN_TCMALLOC, "tc_malloc", "tcmalloc: allocation failed$"},
    {UNSEEN_MIMALLOC, "mi_malloc", "mimalloc: warning: $"},
};

typedef unsigned allocator_set; // A bit for each of those.

typedef unsigned name_test(const char *name, bool is_defined);

// The union of what `test` says of each of the file's symbols.
static unsigned test_symbols(Elf *elf, name_test *test) {
    unsigned found = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int number = 0; data && gelf_getsym(data, number, &symbol); number++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name) found |= test(name, symbol.st_shndx != SHN_UNDEF);
        }
    }
    return found;
}

static allocator_set with_symbol(const char *name, bool is_defined) {
    for (size_t index = 0; is_defined && index < COUNT_OF(allocators); index++)
        if (strcmp(name, allocators[index].symbol) == 0) return 1U << index;
    return 0;
}

static allocator_set with_text_in(const char *bytes, size_t size) {
    allocator_set found = 0;
    for (size_t index = 0; index < COUNT_OF(allocators); index++) {
        if (!allocators[index].text) continue;
        char text[MAX_TEXT_BYTES];
        size_t length = (size_t)snprintf(text, sizeof text, "%s", allocators[index].text);
        text[length - 1] = '\0';
        if (memmem(bytes, size, text, length)) found |= 1U << index;
    }
    return found;
}

// The union of what `test` says of the pieces of its read-only data, which overlap by MAX_TEXT_BYTES.
static unsigned test_constants(struct image *image, Elf *elf, unsigned (*test)(const char *, size_t)) {
    GElf_Shdr header;
    struct file file;
    if (!elf_section_find(elf, ".rodata", &header) || !file_open(&file, image_path(image))) return 0;
    uint64_t size =
        file_has_identity(&file, image_identity(image)) ? MIN(header.sh_size, MAX_CONSTANT_BYTES) : 0;
    char *bytes = memory_resize(NULL, READ_BYTES, 1);
    unsigned found = 0;
    for (uint64_t done = 0; done < size; done += READ_BYTES - MAX_TEXT_BYTES) {
        ssize_t got = file_read(&file, bytes, MIN(size - done, READ_BYTES), header.sh_offset + done);
        if (got <= 0) break;
        found |= test(bytes, (size_t)got);
    }
    free(bytes);
    file_close(&file);
    return found;
}

enum unseen_cause unseen_allocator_in(struct image *image) {
    const struct image_contents *contents = image_contents(image);
    if (!contents) return UNSEEN_NONE;
    if (contents->go_table) return UNSEEN_GO;
    allocator_set found = test_symbols(contents->elf, with_symbol);
    if (!found) found = test_constants(image, contents->elf, with_text_in);
    return found ? allocators[__builtin_ctz(found)].cause : UNSEEN_NONE;
}

enum { MAY_BE_RUST = 1, USES_SYSTEM = 2 };

// Rust's standard library calls malloc in any case, but these two only through its `System` allocator. The
// allocator's own functions may all be inlined or stripped.
static unsigned trait_of_symbol(const char *name, bool is_defined) {
    if (strcmp(name, "calloc") == 0 || strcmp(name, "posix_memalign") == 0) return USES_SYSTEM;
    return !is_defined && strcmp(name, "_Unwind_Backtrace") == 0 ? MAY_BE_RUST : 0;
}

static unsigned has_path_of_rust(const char *bytes, size_t size) {
    static const char path[] = "library/std/src/";
    return memmem(bytes, size, path, strlen(path)) != NULL;
}

enum unseen_cause unseen_allocator_of_executable(struct image *image) {
    const struct image_contents *contents = image_contents(image);
    if (!contents) return UNSEEN_NONE;
    if (contents->go_table) return UNSEEN_GO;
    bool has_own = test_symbols(contents->elf, trait_of_symbol) == MAY_BE_RUST &&
                   test_constants(image, contents->elf, has_path_of_rust);
    return has_own ? UNSEEN_RUST : UNSEEN_NONE;
}
