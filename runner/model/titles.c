#include "model/titles.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"

#include <string.h>
#include <sys/param.h>

#define MIN_GAP_NS (10 * NS_PER_MS)
#define MIN_AGE_AT_END_NS (50 * NS_PER_MS) // A younger process may be about to exec, and no event would tell.

enum { MAX_COMMAND_LINE = 4096 };

void titles_free(struct program_title *title) {
    free(title->text);
    free(title->first_argument);
    *title = (struct program_title){0};
}

static char *copy_if_any(const char *text) { return text ? memory_copy_string(text) : NULL; }

void titles_inherit(struct program *child, const struct program *parent) {
    child->title = (struct program_title){copy_if_any(parent->title.text),
                                          copy_if_any(parent->title.first_argument), 0, 0};
}

// Some programs pad it with spaces.
static char *trim(const char *text) {
    size_t length = strnlen(text, WIRE_MAX_THREAD_NAME - 1);
    while (length && text[length - 1] == ' ') length--;
    return memory_format("%.*s", (int)length, text);
}

// For a program whose own arguments were never seen: one text of several words, and no path.
static bool looks_like_title(const struct program_event *begin) {
    const char *first = begin->arguments;
    for (size_t index = strlen(first); index < begin->arguments_size; index++)
        if (first[index]) return false;
    return strchr(first, ' ') && !strchr("/.", *first);
}

void titles_on_begin(struct program *program, const struct program_event *begin) {
    titles_free(&program->title);
    if (!begin->arguments_size) return;
    bool is_titled = begin->is_late && looks_like_title(begin);
    program->title.first_argument = is_titled ? memory_copy_string("") : trim(begin->arguments);
    if (is_titled) program->title.text = trim(begin->arguments);
}

// dirname and strtok cut a path where it lies.
static bool is_title(const char *text, const char *first_argument) {
    size_t length = strlen(text);
    return length && (strncmp(text, first_argument, length) != 0 || !strchr("/", first_argument[length]));
}

// A majority vote, in which each reading stands for the time since the last.
static void vote(struct model *model, struct program *program, const char *reading, uint64_t weight_ns) {
    struct program_title *title = &program->title;
    char *text = trim(reading);
    if (title->text && strcmp(text, title->text) == 0) {
        title->lead_ns += weight_ns;
    } else if (is_title(text, title->first_argument) && weight_ns < title->lead_ns) {
        title->lead_ns -= weight_ns;
    } else if (is_title(text, title->first_argument)) {
        title->lead_ns = weight_ns - title->lead_ns;
        free(title->text);
        title->text = memory_copy_string(text);
        model->observer.on_program(model->observer.context, program);
    }
    free(text);
}

static uint64_t unread_ns(const struct program *program, uint64_t now_ns) {
    return excess(now_ns, MAX(program->title.read_ns, program->start_ns));
}

void titles_on_text(struct model *model, struct program *program, const char *text) {
    if (program->title.first_argument) vote(model, program, text, unread_ns(program, model->now_ns));
}

// A loader or an emulator has its own arguments in front of the program's.
static bool has_word(const char *words, size_t size, const char *word) {
    for (size_t offset = 0; *word && offset < size; offset += strlen(words + offset) + 1)
        if (strncmp(words + offset, word, WIRE_MAX_THREAD_NAME - 1) == 0) return true;
    return false;
}

// Its pid may be another's by now.
static bool has_ended(const struct process *process) { return process->exit.has_come || process->gone_ns; }

static void read_title(struct model *model, struct program *program) {
    const struct process *process = program->process;
    if (!model->probe.read_command_line || !program->title.first_argument || !process->is_confirmed ||
        !process_outer_pid(process) || has_ended(process))
        return;
    char words[MAX_COMMAND_LINE];
    size_t size = model->probe.read_command_line(process_outer_pid(process), words, sizeof words);
    uint64_t weight_ns = unread_ns(program, model->now_ns);
    program->title.read_ns = model->now_ns;
    if (size && !has_word(words, size, program->title.first_argument))
        VECTOR_PUSH(&model->title_readings, {process->id, process->exec_count, model->probe.now_ns(),
                                             weight_ns, memory_copy_string(words)});
}

static bool is_due(const struct model *model, const struct program *program) {
    return unread_ns(program, model->now_ns) >=
           MAX(MIN_GAP_NS, excess(program->title.read_ns, program->start_ns) / 2);
}

void titles_poll(struct model *model, struct program *program) {
    if (is_due(model, program)) read_title(model, program);
}

// Reading takes a lock on the process's memory. One that has no samples may be waiting for a mount that has
// stalled, and with several threads its state would not show whether that lock is stuck.
void titles_poll_all(struct model *model, bool is_last) {
    MAP_EACH (entry, &model->processes) {
        struct program *program = ((struct process *)entry->pointer)->program;
        bool is_wanted =
            is_last ? excess(model->now_ns, program->start_ns) >= MIN_AGE_AT_END_NS : is_due(model, program);
        if (is_wanted && program->threads.count <= 1) read_title(model, program);
    }
}

void titles_catch_up(struct model *model, uint64_t time_ns) {
    size_t done = 0;
    VECTOR_EACH (reading, &model->title_readings) {
        if (reading->read_ns > time_ns) break;
        struct process *process = model_find(model, reading->process_id);
        if (process && !has_ended(process) && !process->exec.name &&
            process->exec_count == reading->exec_count)
            vote(model, process->program, reading->text, reading->weight_ns);
        free(reading->text);
        done++;
    }
    if (!done) return;
    model->title_readings.count -= done;
    memmove(model->title_readings.items, model->title_readings.items + done,
            model->title_readings.count * sizeof *model->title_readings.items);
}
