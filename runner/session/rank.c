#include "session/rank.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/file/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PEER_POLL_NS (10 * NS_PER_MS)

enum { PEER_POLLS = 50 };

// A task inherits the variables of the launchers around its own, so those that usually are the outer ones
// come last.
static const struct launcher {
    const char *rank, *count; // The count is NULL where there is none.
    bool is_set_outside_jobs; // As rank 0 without a count, in a batch script.
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"PMI_ID", "PMI_SIZE", false},
    {"PALS_RANKID", "PMI_SIZE", false},
    {"ALPS_APP_PE", NULL, false},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", false},
    {"PMIX_RANK", NULL, false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
};

static int64_t number_in_variable(const char *name) {
    const char *text = name ? getenv(name) : NULL;
    if (!text || !isdigit((unsigned char)*text)) return -1;
    char *end;
    long long number = strtoll(text, &end, 10);
    return *end || number > INT32_MAX ? -1 : number;
}

// PMIx has no variable for it. Under another launcher than srun, Slurm's tasks are that launcher's daemons.
static int64_t count_under_pmix(void) {
    const char *job = getenv("PMIX_NAMESPACE");
    bool is_srun = !job || strncmp(job, "slurm", strlen("slurm")) == 0;
    return number_in_variable(is_srun && !getenv("OMPI_COMM_WORLD_SIZE") ? "SLURM_STEP_NUM_TASKS"
                                                                         : "OMPI_COMM_WORLD_SIZE");
}

static struct rank rank_under(const struct launcher *launcher) {
    int64_t number = number_in_variable(launcher->rank);
    int64_t count =
        strcmp(launcher->rank, "PMIX_RANK") == 0 ? count_under_pmix() : number_in_variable(launcher->count);
    if (number < 0 || count <= number) count = -1; // It is another launcher's.
    bool is_alone = number < 0 || count == 1 || (number == 0 && count < 0 && launcher->is_set_outside_jobs);
    return (struct rank){number, count, !is_alone};
}

// A job of one task may hold a larger one, or be a task of one.
struct rank rank_from_environment(void) {
    struct rank alone = {-1, -1, false};
    for (size_t index = 0; index < COUNT_OF(launchers); index++) {
        struct rank rank = rank_under(&launchers[index]);
        if (rank.has_peers) return rank;
        if (alone.number < 0) alone = rank;
    }
    return alone;
}

// As in job-3.db, 3.db and rank3.db. In run3.db and v3.db the digit is part of a word.
static bool stands_apart(const char *name, const char *digits) {
    size_t before = (size_t)(digits - name), word = strlen("rank");
    return !before || !isalpha((unsigned char)digits[-1]) ||
           (before >= word && strncasecmp(digits - word, "rank", word) == 0);
}

static bool holds_number(const char *name, int64_t number) {
    char *end;
    for (const char *digits = name; (digits = strpbrk(digits, "0123456789")); digits = end)
        if (strtoll(digits, &end, 10) == number && stands_apart(name, digits)) return true;
    return false;
}

static char *insert_rank(const char *name, int64_t number) {
    const char *extension = strrchr(basename(name), '.');
    if (!extension || extension == basename(name)) extension = name + strlen(name);
    return memory_format("%.*s" NAMES_RANK_TAG "%" PRId64 "%s", (int)(extension - name), name, number,
                         extension);
}

// Either a job script has put the rank into the name, or all ranks were given a name that happens to hold
// this one's number. Only in the second case does another rank's file appear under that name and its tag.
static bool is_given_to_peer(struct rank rank, const char *name) {
    char *peer = insert_rank(name, rank.number == 0 ? 1 : 0);
    bool is_given;
    for (int polls = 0; !(is_given = access(peer, F_OK) == 0) && polls < PEER_POLLS; polls++)
        nanosleep(&(struct timespec){.tv_nsec = PEER_POLL_NS}, NULL);
    free(peer);
    return is_given;
}

char *rank_expand_name(struct rank rank, const char *pattern) {
    struct utsname machine = {0};
    uname(&machine);
    struct memory_stream name;
    memory_stream_open(&name);
    bool is_own = false;
    for (const char *next = pattern; *next; next++) {
        int letter = next[0] == '%' && next[1] && strchr("rhp%", next[1]) ? *++next : 0;
        switch (letter) {
        case 'r': fprintf(name.file, "%" PRId64, rank.number < 0 ? 0 : rank.number); break;
        case 'h': fputs(machine.nodename, name.file); break;
        case 'p': fprintf(name.file, "%d", getpid()); break;
        default: fputc(*next, name.file);
        }
        is_own |= letter == 'r' || letter == 'p';
    }
    char *expanded = memory_stream_close(&name);
    if (is_own || !rank.has_peers) return expanded;
    if (holds_number(basename(pattern), rank.number) && !is_given_to_peer(rank, expanded)) return expanded;
    char *own = insert_rank(expanded, rank.number);
    free(expanded);
    return own;
}

char *rank_default_name(struct rank rank, struct error *error) {
    char *tag = rank.count > 0
                    ? memory_format(NAMES_RANK_TAG "%" PRId64 "of%" PRId64, rank.number, rank.count)
                    : memory_format(NAMES_RANK_TAG "%" PRId64, rank.number);
    char *name = names_next(tag, error);
    free(tag);
    return name;
}
