#include "code/symbols/separate_frames.h"

#include "code/image/contents.h"
#include "code/symbols/search.h"

static bool has_debug_frame(Elf *elf) {
    GElf_Shdr header;
    return debug_frame_find_section(elf, &header) != NULL;
}

static Elf *read_separate(const void *search_folders, struct image *image, struct debug_frame *frame) {
    struct search search = {.paths = &(struct search_paths){.folders = search_folders},
                            .path = image_path(image),
                            .build_id = image_build_id(image),
                            .binary = image_contents(image)->elf};
    struct debug_file file;
    if (!search_find(&search, has_debug_frame, &file)) return NULL;
    GElf_Shdr header;
    debug_frame_find_section(file.elf, &header);
    if (file_fetch(&file.file, header.sh_offset, header.sh_size)) debug_frame_read(frame, file.elf);
    debug_file_release_descriptor(&file);
    free(file.path);
    return file.elf;
}

void separate_frames_enable(struct image_cache *cache, char *const *search_folders) {
    image_cache_set_frame_reader(cache, (struct separate_frame_reader){read_separate, search_folders});
}
