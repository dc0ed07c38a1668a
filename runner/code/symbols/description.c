#include "code/symbols/description.h"

#include "base/memory.h"
#include "code/symbols/frame_stream.h"
#include "code/symbols/source_files.h"
#include "code/symbols/source_frames.h"
#include "code/symbols/table_reader.h"
#include "code/symbols/thunks.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_LIBDW_WITH_PACKAGES "0.191"

struct reading {
    const struct description_request *request;
    struct description_head head;
    struct search search;
    struct debug_file binary, debug, supplement;
    const struct image_contents *contents;
    struct image_contents *own_contents;
    Dwarf *dwarf, *supplement_dwarf;
};

static bool is_any_file(Elf *elf) { return elf != NULL; }

static void find_binary(struct reading *reading) {
    struct image *image = reading->request->image;
    reading->contents = image ? image_contents(image) : NULL;
    if (!reading->contents && search_find(&reading->search, debug_file_has_code, &reading->binary)) {
        reading->contents = reading->own_contents = image_contents_read(reading->binary.elf);
        reading->binary.elf = NULL;
        error_set(&reading->head.source, "%s", reading->binary.path);
    }
    if (reading->contents) reading->search.binary = reading->contents->elf;
}

// libdw looks for .dwo files beside the binary, so the path is better than what was kept of it.
static bool open_own_dwarf(struct reading *reading) {
    struct image *image = reading->request->image;
    if (!image || !image_has_dwarf(image)) return false;
    if (debug_file_open(&reading->debug, image_path(image)) &&
        file_identity_equals(&reading->debug.identity, image_identity(image)))
        return true;
    debug_file_close(&reading->debug);
    reading->debug = (struct debug_file){.elf = image_begin_kept(image), .identity = *image_identity(image)};
    return reading->debug.elf != NULL;
}

static void report_missing(struct reading *reading, const struct search *search) {
    snprintf(reading->head.missing_build_id, sizeof reading->head.missing_build_id, "%s", search->build_id);
    reading->head.is_refusal = search->refusal.text[0];
    if (reading->head.is_refusal) reading->head.problem = search->refusal;
}

// dwz moves what several debug files share to one more. Left to itself, libdw would not check its build id.
static bool attach_supplement(struct reading *reading) {
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(reading->dwarf, &name, &id);
    if (size <= 0) return true;
    struct elf_headers wanted = {0};
    elf_headers_set_build_id(&wanted, id, (size_t)size);
    char *referrer = file_resolve(reading->debug.path ? reading->debug.path : reading->search.path);
    int folder_length = referrer && *name != '/' ? (int)(basename(referrer) - referrer) : 0;
    char *path = memory_format("%.*s%s", folder_length, referrer ? referrer : "", name);
    struct search search = {.paths = reading->request->paths, .path = path, .build_id = wanted.build_id};
    if (search_find(&search, is_any_file, &reading->supplement)) {
        reading->supplement_dwarf = debug_file_begin_dwarf(reading->supplement.elf, &reading->head.problem);
    } else {
        error_set(&reading->head.problem, "its debug information needs %s, which is gone or of another build",
                  name);
        report_missing(reading, &search);
    }
    free(path);
    free(referrer);
    if (reading->supplement_dwarf) dwarf_setalt(reading->dwarf, reading->supplement_dwarf);
    return reading->supplement_dwarf != NULL;
}

static bool find_dwarf(struct reading *reading) {
    struct image *image = reading->request->image;
    const struct debug_file *inflated = reading->request->inflated;
    if (inflated) reading->debug = *inflated;
    if (inflated && !file_has_identity(&reading->debug.file, &inflated->identity))
        debug_file_close(&reading->debug);
    if (!reading->debug.elf && !open_own_dwarf(reading) &&
        !search_find(&reading->search, elf_file_has_dwarf, &reading->debug)) {
        if (reading->search.met_stall && !(image && image_problem(image)))
            error_set(&reading->head.problem, "it may lie on a file system that does not answer");
        else if (image && image_has_dwarf(image))
            error_set(&reading->head.problem, "the file was deleted or changed during the run");
        report_missing(reading, &reading->search);
        return false;
    }
    reading->dwarf = debug_file_begin_dwarf(reading->debug.elf, &reading->head.problem);
    return reading->dwarf && attach_supplement(reading);
}

// During the run only the system's folders were tried for symbols.
static bool may_find_new_symbols(const struct reading *reading) {
    return !reading->request->image || reading->own_contents || reading->request->paths->listed.count;
}

// A source file with a hash counts as the one that was profiled, and may be embedded in an HTML page. So
// hashes are taken only during the run: later, the profile and its debug information may be someone else's.
static uint64_t hashable_until_ns(const struct reading *reading) {
    const struct image *image = reading->request->image;
    if (!image) return SOURCE_FILES_NO_HASHES;
    // A copy of a binary can be younger than an edit that came after the build.
    return MIN(image_identity(image)->modified_ns, reading->debug.identity.modified_ns);
}

static bool read_code(void *context, uint64_t address, void *bytes, size_t size) {
    struct reading *reading = context;
    if (!reading->own_contents)
        return reading->request->image && image_read_code(reading->request->image, address, bytes, size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reading->own_contents->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            address - header.sh_addr < header.sh_size)
            return file_read(&reading->binary.file, bytes, size,
                             address - header.sh_addr + header.sh_offset) == (ssize_t)size;
    return false;
}

// The path of the DWARF package beside a file, or NULL where there is none.
static char *find_package(const char *path) {
    char *real_path = path ? file_resolve(path) : NULL;
    char *package = real_path ? memory_format("%s.dwp", real_path) : NULL;
    free(real_path);
    struct debug_file file;
    if (package && debug_file_open(&file, package)) {
        debug_file_close(&file);
        return package;
    }
    free(package);
    return NULL;
}

// libdw looks for a package only beside the file that has the skeletons.
static void explain_package(struct reading *reading) {
    char *expected = find_package(reading->debug.path), *other = find_package(reading->request->path);
    const char *package = expected ? expected : other, *version = dwfl_version(NULL);
    struct error *problem = &reading->head.problem;
    if (package && strverscmp(version, FIRST_LIBDW_WITH_PACKAGES) < 0)
        error_set(problem,
                  "inlined calls are missing, since %s needs libdw " FIRST_LIBDW_WITH_PACKAGES
                  " and this is %s; keep the .dwo files, or run `tickprof symbolize` with a newer libdw",
                  package, version);
    else if (expected)
        error_set(problem, "inlined calls are missing, since %s is of another build, or lacks a unit",
                  expected);
    else if (other && reading->debug.path)
        error_set(problem, "inlined calls are missing, since libdw looks for %s as %s.dwp", other,
                  reading->debug.path);
    free(expected);
    free(other);
}

static void write_frames(struct reading *reading, bool has_dwarf, FILE *out) {
    const struct description_request *request = reading->request;
    struct symbol_table symbols = {0};
    symbol_table_read(&symbols, reading->contents, &reading->search);
    const char *source = has_dwarf && reading->debug.path ? reading->debug.path : symbols.separate.path;
    if (source) error_set(&reading->head.source, "%s", source);
    if (!has_dwarf && !reading->head.problem.text[0] && !symbols.separate.elf)
        report_missing(reading, &reading->search);

    struct scopes scopes = {0};
    for (size_t index = 0; index < request->address_count; index++) {
        // Each unit that uses an inline function claims its code too, and such a weak one keeps its symbol.
        const struct symbol *symbol = symbol_table_find(&symbols, request->addresses[index]);
        VECTOR_PUSH(&scopes.addresses, {.address = request->addresses[index],
                                        .may_be_shared = symbols.is_of_gold && symbol && !symbol->weak});
    }
    if (has_dwarf) scopes_find(&scopes, reading->dwarf);
    if (scopes.problem.text[0]) reading->head.problem = scopes.problem;
    if (scopes.lacks_split_unit) explain_package(reading);
    fwrite(&reading->head, sizeof reading->head, 1, out);

    thunks_add_aliases(&symbols, &scopes, read_code, reading);
    struct source_frames *source_frames = source_frames_create(&scopes, &symbols, hashable_until_ns(reading));
    for (size_t index = 0; index < scopes.addresses.count; index++) {
        const struct frame_description *frames;
        size_t count = source_frames_of(source_frames, index, &frames);
        frame_stream_write(out, frames, count);
    }
    source_frames_free(source_frames);
    scopes_free(&scopes);
    symbol_table_free(&symbols);
}

void description_write(const void *argument, FILE *out) {
    const struct description_request *request = argument;
    struct reading reading = {
        .request = request,
        .search = {.paths = request->paths, .path = request->path, .build_id = request->build_id}};
    find_binary(&reading);
    bool has_dwarf = find_dwarf(&reading);
    if (has_dwarf || may_find_new_symbols(&reading))
        write_frames(&reading, has_dwarf, out);
    else
        fwrite(&reading.head, sizeof reading.head, 1, out);
    dwarf_end(reading.dwarf);
    dwarf_end(reading.supplement_dwarf);
    image_contents_free(reading.own_contents);
    debug_file_close(&reading.supplement);
    debug_file_close(&reading.debug);
    debug_file_close(&reading.binary);
}
