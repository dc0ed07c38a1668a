// tickprof control
#include "session/control.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/subcommand.h"
#include "session/grace_period.h"
#include "store/file/names.h"
#include "store/read/source.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#define LOG_SUFFIX "-wal"
#define DEFAULT_MARK "mark"
#define WAIT_STEP_US 10000

static const struct choice orders[] = {
    {"pause", "leave time out of the profile", .code = WIRE_PAUSE},
    {"resume", "collect again", .code = WIRE_RESUME},
    {"mark", "name this moment on the timeline", .code = WIRE_SET_MARK},
    {"stop", "finish the profile, and return when it is finished; the program runs on", .code = WIRE_STOP},
    {"status", "print running, paused or stopped", .code = CONTROL_STATUS},
    {0},
};

// A profile has a log beside it while it is recorded.
static void list_recordings(string_list *paths) {
    glob_t logs = {0};
    struct error ignored;
    glob("*" LOG_SUFFIX, 0, NULL, &logs);
    for (size_t index = 0; index < logs.gl_pathc; index++) {
        char *path = logs.gl_pathv[index];
        path[strlen(path) - strlen(LOG_SUFFIX)] = '\0';
        if (source_is_recording(path, &ignored)) VECTOR_PUSH(paths, memory_copy_string(path));
    }
    globfree(&logs);
}

// The ranks of a job count as one.
static int find_recordings(string_list *paths, struct grace_period *grace_period) {
    do list_recordings(paths);
    while (!paths->count && grace_period_wait(grace_period));
    if (!paths->count)
        return cli_fail("nothing of yours is being recorded in the working directory: name the profile");
    VECTOR_EACH (path, paths)
        if (paths->count > 1 && !strstr(*path, NAMES_RANK_TAG))
            return cli_fail("%s and %s are both being recorded: name the profile", paths->items[0],
                            paths->items[1]);
    return EXIT_SUCCESS;
}

struct order {
    uint32_t code;
    const char *name; // Of a mark.
    struct grace_period grace_period;
};

static int call(const char *path, struct order *order) {
    static const char *const states[] = {
        [COLLECTOR_RUNNING] = "running", [COLLECTOR_PAUSED] = "paused", [COLLECTOR_DETACHED] = "stopped"};
    struct error error, not_recording;
    struct control_answer answer;
    enum control_outcome outcome;
    do outcome = control_call(path, order->code, order->name, &answer, &error);
    while (outcome == CONTROL_ABSENT && grace_period_wait(&order->grace_period));
    if (outcome == CONTROL_ABSENT && !source_is_recording(path, &not_recording))
        return cli_fail("%s", not_recording.text);
    if (outcome != CONTROL_ANSWERED) return cli_fail("cannot control %s: %s", path, error.text);
    if (order->code == CONTROL_STATUS)
        page_print_line(&(struct page){.out = stdout}, "%s: %s, pid %d, %s since the start",
                        states[answer.state], path, answer.main_pid, text_duration(answer.elapsed_ns).text);
    else if (order->code != WIRE_STOP && answer.state == COLLECTOR_DETACHED)
        return cli_fail("the collection into %s has ended", path);
    return EXIT_SUCCESS;
}

// A recording that has taken the name since is not stopped, so it is not waited for.
static void await_finish(const char *path) {
    for (;; usleep(WAIT_STEP_US)) {
        struct error ignored;
        struct control_answer answer;
        enum control_outcome outcome = control_call(path, CONTROL_STATUS, "", &answer, &ignored);
        if (outcome == CONTROL_ANSWERED ? answer.state != COLLECTOR_DETACHED : outcome != CONTROL_SILENT)
            return;
    }
}

static int give_order(uint32_t code, char **words, string_list *paths) {
    bool has_name = code == WIRE_SET_MARK && *words && !source_is_profile(*words);
    struct order order = {.code = code, .name = has_name ? *words++ : DEFAULT_MARK};
    if (strlen(order.name) >= WIRE_MAX_NAME)
        return cli_fail("a mark's name may have %d bytes", WIRE_MAX_NAME - 1);
    for (; *words; words++) VECTOR_PUSH(paths, memory_copy_string(*words));
    if (!paths->count) {
        if (find_recordings(paths, &order.grace_period) != EXIT_SUCCESS) return EXIT_TICKPROF_FAILED;
        if (has_name && source_is_profile(order.name)) order.name = DEFAULT_MARK; // It has appeared since.
    }
    int status = EXIT_SUCCESS;
    VECTOR_EACH (path, paths)
        if (call(*path, &order) != EXIT_SUCCESS) status = EXIT_TICKPROF_FAILED;
    if (status != EXIT_SUCCESS) return status;
    VECTOR_EACH (path, paths)
        if (code == WIRE_STOP) await_finish(*path);
    return output_finish(stdout, NULL);
}

static int run(void *settings, char **operands) {
    (void)settings;
    const struct choices choices = {.table = orders};
    struct choice order;
    if (!choices_find(&choices, *operands, &order)) {
        char *names = choices_join(&choices, " or ");
        cli_message("control takes %s; see `tickprof control --help`", names);
        free(names);
        return EXIT_TICKPROF_FAILED;
    }
    string_list paths = {0};
    int status = give_order((uint32_t)order.code, operands + 1, &paths);
    string_list_free(&paths);
    return status;
}

const struct subcommand control_subcommand = {
    .name = "control",
    .purpose = "pause, resume, mark or stop a running collection",
    .usage = "control pause|resume|stop|status [FILE...]\n"
             "control mark [NAME] [FILE...]",
    .description =
        "Acts on a running `tickprof record` of your own, for its whole process tree. FILE is its profile; "
        "by\n"
        "default the one that is being recorded in the working directory. Waits for one that is starting.",
    .examples = "tickprof record --start-paused -o server.db -- ./server &\n"
                "tickprof control resume server.db && ./load-test && tickprof control stop server.db",
    .operands = {VALUE_FILE, {.table = orders, .heading = "Orders"}},
    .run = run,
};
