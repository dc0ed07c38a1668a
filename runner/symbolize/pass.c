#include "symbolize/pass.h"

#include "base/clock.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "code/symbols/debuginfod.h"
#include "code/symbols/description.h"
#include "code/symbols/frame_stream.h"
#include "os/files/stalls.h"
#include "store/write/stored_code.h"

#include <string.h>
#include <sys/param.h>

// A signal that was meant for the program may still be pending, and must not end a short pass.
#define IGNORE_INTERRUPTS_NS (500 * NS_PER_MS)
#define PROGRESS_DELAY_NS NS_PER_SECOND
#define MIN_STALL_NS (300 * NS_PER_MS)
#define MAX_DOWNLOADS_PER_MODULE 2 // Its debug file, and that file's supplement.

#define NOTE_INTERRUPTED "symbols_interrupted"
#define NOTE_SEARCH "symbols_search_failed"
#define NOTE_DOWNLOAD "debuginfod_failed"
#define NOTE_STALL "file_system_stalled"

struct pass {
    const struct pass_options *options;
    struct stored_code *code;
    size_t module_index; // Of the one in hand.
    struct search_paths paths;
    VECTOR(char *) texts; // What `paths` points into.
    uint64_t start_ns, download_budget_ns, stall_ns;
    struct error activity;
    bool is_interrupted, shows_progress;
};

static bool should_go_on(void *context) {
    struct pass *pass = context;
    const struct pass_options *options = pass->options;
    uint64_t elapsed_ns = clock_now_ns() - pass->start_ns;
    if (elapsed_ns > PROGRESS_DELAY_NS && options->on_progress) {
        options->on_progress(pass->activity.text);
        pass->shows_progress = true;
    }
    if (elapsed_ns > IGNORE_INTERRUPTS_NS && options->is_interrupted && options->is_interrupted())
        pass->is_interrupted = true;
    return !pass->is_interrupted;
}

static void end_progress(struct pass *pass) {
    if (pass->shows_progress) pass->options->on_progress(NULL);
    pass->shows_progress = false;
}

static void announce(struct pass *pass, const char *verb, const struct stored_module *module) {
    error_set(&pass->activity, "%s debug information, %zu of %zu: %s", verb, pass->module_index + 1,
              stored_code_module_count(pass->code), basename(module->path));
}

static void tell(struct pass *pass, const struct pass_outcome *outcome) {
    if (!pass->options->on_outcome) return;
    end_progress(pass);
    pass->options->on_outcome(outcome, pass->options->context);
}

static void add_note(struct pass *pass, const char *name, const char *subject, const char *cause) {
    char *message = memory_format(
        "Names and source lines may be missing: %s %s. `tickprof symbolize` tries again.", subject, cause);
    stored_code_put_note(pass->code, name, message);
    tell(pass, &(struct pass_outcome){.problem = message});
    free(message);
}

static struct isolation isolation_within(struct pass *pass, uint64_t limit_ns) {
    return (struct isolation){.limit_ns = limit_ns, .should_go_on = should_go_on, .context = pass};
}

// Which file a child is stuck in is not known, so each such stall halves the wait for the next.
static bool read_files(struct pass *pass, struct isolation isolation, isolated_task *task,
                       const void *argument, struct isolated_output *output, struct error *error) {
    isolation.stall_ns = pass->stall_ns;
    bool is_done = isolated_run(&isolation, task, argument, output, error);
    if (output->has_stalled) pass->stall_ns = MAX(pass->stall_ns / 2, MIN_STALL_NS);
    return is_done;
}

static void write_listing(const void *folders, FILE *out) { search_list_files(folders, out); }

static void list_folders(struct pass *pass) {
    char *const *folders = pass->paths.folders;
    if (!folders || !*folders) return;
    error_set(&pass->activity, "searching for debug files");
    struct isolated_output output;
    struct error error;
    if (!read_files(pass, isolation_within(pass, pass->options->step_limit_ns), write_listing, folders,
                    &output, &error)) {
        if (!pass->is_interrupted) add_note(pass, NOTE_SEARCH, "the walk through --search-dir", error.text);
        return;
    }
    VECTOR_PUSH(&pass->texts, output.bytes);
    search_add_listed(&pass->paths, output.bytes, output.size);
}

// After one failure the servers are left alone.
static bool download(struct pass *pass, const struct stored_module *module, const char *build_id) {
    if (!pass->download_budget_ns || !*build_id) return false;
    announce(pass, "downloading", module);
    char *path;
    struct error error;
    uint64_t start_ns = clock_now_ns();
    struct isolation isolation = isolation_within(pass, pass->download_budget_ns);
    bool answered = debuginfod_fetch(&isolation, build_id, &path, &error);
    uint64_t spent_ns = clock_now_ns() - start_ns;
    if (answered && spent_ns < pass->download_budget_ns) {
        pass->download_budget_ns -= spent_ns;
    } else {
        pass->download_budget_ns = 0;
        if (!pass->is_interrupted)
            add_note(pass, NOTE_DOWNLOAD, "debuginfod", answered ? "ran out of time" : error.text);
    }
    if (!path) return false;
    char *id = memory_copy_string(build_id);
    VECTOR_PUSH(&pass->texts, id);
    VECTOR_PUSH(&pass->texts, path);
    VECTOR_PUSH(&pass->paths.listed, {id, path});
    return true;
}

static bool is_better(const struct frame_description *frames, size_t count,
                      const struct stored_location *old) {
    if (!count) return false;
    bool has_file = frames[count - 1].file;
    if (has_file != old->has_file) return has_file;
    if (count != old->frame_count) return count > old->frame_count;
    return !old->is_named || (frames->function_file && !old->has_definition);
}

static size_t store_frames(struct pass *pass, const struct stored_module *module,
                           const struct isolated_output *output) {
    struct frame_stream stream = {.next = output->bytes + sizeof(struct description_head),
                                  .end = output->bytes + output->size};
    size_t improved = 0;
    for (size_t index = 0; index < module->location_count && frame_stream_read(&stream); index++) {
        if (!is_better(stream.frames.items, stream.frames.count, &module->locations[index])) continue;
        stored_code_describe(pass->code, module, index, stream.frames.items, stream.frames.count);
        improved++;
    }
    VECTOR_FREE(&stream.frames);
    return improved;
}

static bool has_lines(const struct stored_module *module) {
    for (size_t index = 0; index < module->location_count; index++)
        if (module->locations[index].has_file) return true;
    return false;
}

static void describe(struct pass *pass, const struct stored_module *module, struct image *image,
                     const struct debug_file *inflated) {
    struct description_request request = {
        module->path, module->build_id, module->addresses, module->location_count,
        image,        &pass->paths,     inflated};
    int descriptors[] = {image ? image_held_descriptor(image) : -1, inflated ? inflated->file.descriptor : -1,
                         inflated ? inflated->file.copy : -1};
    struct isolation isolation = isolation_within(pass, pass->options->step_limit_ns);
    isolation.descriptors = descriptors, isolation.descriptor_count = COUNT_OF(descriptors);
    struct isolated_output output = {0};
    struct description_head head;
    int downloads = 0;
    do {
        free(output.bytes);
        announce(pass, "reading", module);
        struct error error;
        head = (struct description_head){0};
        if (read_files(pass, isolation, description_write, &request, &output, &error))
            memcpy(&head, output.bytes, sizeof head);
        else if (!pass->is_interrupted)
            error_set(&head.problem, "reading its debug information %s", error.text);
    } while (downloads++ < MAX_DOWNLOADS_PER_MODULE && download(pass, module, head.missing_build_id));

    struct pass_outcome outcome = {module->path, head.source.text,
                                   output.bytes ? store_frames(pass, module, &output) : 0,
                                   head.problem.text[0] ? head.problem.text : NULL, head.is_refusal};
    if (outcome.improved_locations || (outcome.problem && !has_lines(module)))
        stored_code_set_problems(pass->code, module, outcome.improved_locations > 0, outcome.problem);
    if (outcome.improved_locations || outcome.problem) tell(pass, &outcome);
    free(output.bytes);
}

void pass_run(struct writer *writer, const struct map *images, const struct symbolizer *symbolizer,
              const struct pass_options *options) {
    struct pass pass = {.options = options,
                        .paths.folders = options->search_folders,
                        .start_ns = clock_now_ns(),
                        .stall_ns = images ? STALL_SECONDS * NS_PER_SECOND : 0,
                        .download_budget_ns = debuginfod_budget_ns(options->download_limit_ns)};
    pass.code = stored_code_open(writer, images);
    writer_drop_note(writer, NOTE_INTERRUPTED);
    writer_drop_note(writer, NOTE_SEARCH);
    writer_drop_note(writer, NOTE_DOWNLOAD);
    writer_drop_note(writer, NOTE_STALL);
    list_folders(&pass);
    for (; pass.module_index < stored_code_module_count(pass.code); pass.module_index++) {
        const struct stored_module *module = stored_code_module(pass.code, pass.module_index);
        struct image *image = module->attachment;
        bool is_file = image || *module->build_id || (!images && *module->path == '/');
        if (is_file && !pass.is_interrupted)
            describe(&pass, module, image, image ? symbolizer_inflated_file(symbolizer, image) : NULL);
    }
    if (pass.is_interrupted)
        add_note(&pass, NOTE_INTERRUPTED, "reading debug information", "was interrupted");
    if (stalls_first_path())
        add_note(&pass, NOTE_STALL, stalls_first_path(), "is on a file system that stopped answering");
    end_progress(&pass);
    stored_code_close(pass.code);

    VECTOR_EACH (text, &pass.texts) free(*text);
    VECTOR_FREE(&pass.texts);
    VECTOR_FREE(&pass.paths.listed);
}
