// The image itself, for the two files that manage it: image.c reads it, image_cache.c finds its file.
#ifndef TICKPROF_CODE_IMAGE_IMAGE_PRIVATE_H
#define TICKPROF_CODE_IMAGE_IMAGE_PRIVATE_H

#include "code/image/contents.h"
#include "code/image/elf_file.h"
#include "code/image/image.h"
#include "code/image/kept_file.h"

struct image {
    char *path;
    char *problem;
    struct elf_headers headers;
    struct file_identity identity; // Of the file whose headers were last checked.
    int location;                  // An O_PATH descriptor of that file; or -1.
    bool is_of_system;             // Its location is kept between processes, to save finding it for each.
    size_t references;
    struct image_contents *contents;           // NULL until needed.
    struct separate_frame_reader frame_reader; // Zeroed once it has been used.
    Elf *separate_file;
    struct debug_frame separate_frame;
    bool has_dwarf;
    struct kept_file *kept; // Only with DWARF, which is read after the run.
    bool is_local, has_musl;
    GElf_Phdr held_segment; // The segment of which `held_code` is a copy; or zeroed.
    uint8_t *held_code;
};

struct image *image_create(const char *path);
void image_free(struct image *image);
void image_set_problem(struct image *image, const char *problem); // NULL clears it.
bool image_is_vdso(const struct image *image);

#endif
