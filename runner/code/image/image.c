#include "arch/instructions.h"
#include "base/memory.h"
#include "code/image/elf_fetch.h"
#include "code/image/image_private.h"
#include "common/arch/cpu.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_HELD_CODE_BYTES = 8 << 20,
    MAX_STUB_BYTES = 256, // A longer stretch without unwind data is worth holding.
};

static void close_file(struct image *image) {
    if (image->location >= 0) close(image->location);
    image->location = -1;
    image->is_of_system = false;
}

struct image *image_create(const char *path) {
    struct image *image = memory_zeroed(1, sizeof *image);
    image->path = memory_copy_string(path);
    image->location = -1;
    return image;
}

void image_free(struct image *image) {
    close_file(image);
    image_contents_free(image->contents);
    debug_frame_free(&image->separate_frame);
    elf_end(image->separate_file);
    kept_file_free(image->kept);
    elf_headers_free(&image->headers);
    free(image->held_code);
    free(image->problem);
    free(image->path);
    free(image);
}

void image_set_problem(struct image *image, const char *problem) {
    free(image->problem);
    image->problem = problem ? memory_copy_string(problem) : NULL;
}

void image_retain(struct image *image) {
    if (image) image->references++;
}

void image_release(struct image *image) {
    if (image && --image->references == 0 && !image->is_of_system) close_file(image);
}

const char *image_path(const struct image *image) { return image->path; }
const char *image_build_id(const struct image *image) { return image->headers.build_id; }
const char *image_problem(const struct image *image) { return image->problem; }
const struct file_identity *image_identity(const struct image *image) { return &image->identity; }
bool image_has_dwarf(const struct image *image) { return image->has_dwarf; }
bool image_is_local(const struct image *image) { return image->is_local; }
bool image_has_musl(const struct image *image) { return image->has_musl; }
Elf *image_begin_kept(const struct image *image) { return image->kept ? kept_file_begin(image->kept) : NULL; }
bool image_is_vdso(const struct image *image) { return strcmp(image->path, "[vdso]") == 0; }

int image_held_descriptor(const struct image *image) {
    return image->kept ? kept_file_descriptor(image->kept) : image->location;
}

bool image_bias_of(struct image *image, uint64_t start, uint64_t file_offset, uint64_t *bias) {
    VECTOR_EACH (segment, &image->headers.code_segments) {
        uint64_t first_page = segment->p_offset - segment->p_offset % ARCH_PAGE_BYTES;
        if (file_offset < first_page || file_offset >= segment->p_offset + segment->p_filesz) continue;
        *bias = start - (segment->p_vaddr - segment->p_offset + file_offset);
        return true;
    }
    return false;
}

static const GElf_Phdr *find_code_segment(const struct image *image, uint64_t address, size_t size) {
    VECTOR_EACH (segment, &image->headers.code_segments) {
        uint64_t skip = address - segment->p_vaddr;
        if (skip < segment->p_filesz && size <= segment->p_filesz - skip) return segment;
    }
    return NULL;
}

static bool has_interpreter(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP) return true;
    return false;
}

static void hold_code(struct image *image, struct file *file, const GElf_Phdr *segment) {
    if (image->held_code || segment->p_filesz > MAX_HELD_CODE_BYTES) return;
    image->held_code = memory_zeroed(segment->p_filesz, 1);
    if (file_read(file, image->held_code, segment->p_filesz, segment->p_offset) == (ssize_t)segment->p_filesz)
        image->held_segment = *segment;
}

static bool has_bare_code(const struct frame_ranges *ranges, const GElf_Phdr *segment) {
    uint64_t covered = segment->p_vaddr, end = segment->p_vaddr + segment->p_filesz;
    VECTOR_EACH (range, &ranges->sorted) {
        if (range->start >= end || range->start > covered + MAX_STUB_BYTES) break;
        if (range->end > covered) covered = range->end;
    }
    return covered + MAX_STUB_BYTES < end;
}

static bool is_at_its_path(const struct image *image) {
    struct file file;
    bool is_there = file_open(&file, image->path) && file_has_identity(&file, &image->identity);
    file_close(&file);
    return is_there;
}

// Of a file that is deleted or in a container, this is the last chance to read the code that has no unwind
// data.
static void hold_bare_code(struct image *image, struct file *file) {
    if (!image->is_local || image->contents->go_table) return;
    VECTOR_EACH (segment, &image->headers.code_segments)
        if (has_bare_code(&image->contents->ranges, segment) && !is_at_its_path(image))
            hold_code(image, file, segment);
}

// musl's code stands in for its unwind data, so it is read with the tables: later the path may lead nowhere.
static void look_for_musl(struct image *image, struct file *file, Elf *elf) {
    GElf_Ehdr header;
    uint8_t entry[ARCH_MUSL_ENTRY_BYTES];
    if (!gelf_getehdr(elf, &header) || has_interpreter(elf)) return;
    const GElf_Phdr *segment = find_code_segment(image, header.e_entry, sizeof entry);
    if (!segment) return;
    uint64_t offset = segment->p_offset + (header.e_entry - segment->p_vaddr);
    image->has_musl =
        file_read(file, entry, sizeof entry, offset) == sizeof entry && instructions_are_musl_entry(entry);
    if (image->has_musl) hold_code(image, file, segment);
}

// A file with a new time or inode is still good if its build id is the same.
static bool read_contents(struct image *image, struct file *file, struct error *error) {
    const struct file_identity *identity = &file->status.identity;
    struct elf_headers headers;
    Elf *elf = elf_file_begin(file, &headers, error);
    elf_headers_free(&headers);
    bool is_read = elf && elf_fetch_tables(file, elf);
    bool has_dwarf = is_read && elf_file_has_dwarf(elf);
    struct image_contents *contents = is_read ? image_contents_read(elf) : NULL;
    if (!contents || !file_has_identity(file, headers.build_id[0] ? identity : &image->identity) ||
        strcmp(headers.build_id, image->headers.build_id) != 0) {
        error_set(error, errno == FILE_STALLED ? FILE_STALLED_TEXT
                                               : "the file changed after the program had loaded it");
        if (!contents) elf_end(elf);
        image_contents_free(contents);
        return false;
    }
    look_for_musl(image, file, elf);
    if (has_dwarf) image->kept = kept_file_create(file);
    image->contents = contents;
    image->identity = *identity;
    image->has_dwarf = has_dwarf;
    image->is_local = !file_needs_fetching(file);
    hold_bare_code(image, file);
    return true;
}

static bool read_file(struct image *image, struct error *error) {
    struct file file;
    if (!(image->location >= 0 ? file_open_location(&file, image->location) : file_open(&file, image->path)))
        return elf_file_fail(error);
    bool is_read = read_contents(image, &file, error);
    file_close(&file);
    return is_read;
}

static bool read_vdso(struct image *image, struct error *error) {
    struct elf_headers headers;
    Elf *elf = elf_file_begin_vdso(&headers, error);
    elf_headers_free(&headers);
    if (elf) image->contents = image_contents_read(elf);
    return elf != NULL;
}

const struct image_contents *image_contents(struct image *image) {
    if (image->contents || image->problem) return image->contents;
    struct error error;
    if (!(image_is_vdso(image) ? read_vdso : read_file)(image, &error)) image_set_problem(image, error.text);
    close_file(image);
    return image->contents;
}

const struct debug_frame *image_debug_frame(struct image *image) {
    if (image->contents->debug_frame.table) return &image->contents->debug_frame;
    struct separate_frame_reader reader = image->frame_reader;
    image->frame_reader.read = NULL;
    if (reader.read) image->separate_file = reader.read(reader.context, image, &image->separate_frame);
    return &image->separate_frame;
}

static bool read_bytes(struct image *image, uint64_t offset, void *bytes, size_t size) {
    if (image_is_vdso(image)) {
        const struct image_contents *contents = image_contents(image);
        if (contents) memcpy(bytes, elf_rawfile(contents->elf, NULL) + offset, size);
        return contents != NULL;
    }
    struct file file;
    bool done = file_open(&file, image->path) && file_read(&file, bytes, size, offset) == (ssize_t)size &&
                file_has_identity(&file, &image->identity);
    file_close(&file);
    return done;
}

bool image_read_code(struct image *image, uint64_t address, void *bytes, size_t size) {
    const GElf_Phdr *segment = find_code_segment(image, address, size), *held = &image->held_segment;
    if (!segment) return false;
    uint64_t skip = address - segment->p_vaddr;
    if (memcmp(segment, held, sizeof *held) != 0)
        return read_bytes(image, segment->p_offset + skip, bytes, size);
    memcpy(bytes, image->held_code + skip, size);
    return true;
}

bool image_find_code(const struct image *image, uint64_t address, uint64_t *start, uint64_t *end) {
    const GElf_Phdr *segment = find_code_segment(image, address, 1);
    if (!segment) return false;
    *start = segment->p_vaddr;
    *end = segment->p_vaddr + segment->p_filesz;
    return *start < *end;
}

bool image_spans(const struct image *image, uint64_t address) {
    return image->headers.start <= address && address < image->headers.end;
}

uint64_t image_thread_bytes(const struct image *image) { return image->headers.thread_bytes; }
