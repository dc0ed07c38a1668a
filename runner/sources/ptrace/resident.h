// Reads and writes the placed sampler that a process has (wire/placed.h), at `survey->sampler`.
#ifndef TICKPROF_SOURCES_PTRACE_RESIDENT_H
#define TICKPROF_SOURCES_PTRACE_RESIDENT_H

#include "os/proc.h"
#include "sources/ptrace/arch/site_search.h"
#include "sources/ptrace/survey.h"

// What the sampler says of itself.
struct resident {
    enum wire_placed_state state;
    pid_t pid; // In its own namespace, like the tids here.
    uint64_t process_id, run_id;
    bool is_visited, is_confined, lacks_action_hook;
    bool has_started;   // In that run, even if it has left since.
    bool is_collecting; // Its runner is.
};

// False where there is none.
bool resident_read(const struct survey *survey, const struct sampler *sampler, struct resident *resident);

// Adds the threads that have been given a timer, and those that hold a signal stack of the sampler's.
void resident_list_threads(const struct survey *survey, const struct sampler *sampler, pid_list *armed,
                           pid_list *holders);

// Whether the process is on the very memory of another whose sampler this is, as the child of a vfork is. A
// visit would then undo the other's state.
bool resident_is_borrowed(const struct survey *survey, const struct sampler *sampler,
                          const struct resident *resident, pid_t pid);

// Puts the sampler's bytes where the process has mapped room for them.
bool resident_write_image(const struct survey *survey, const struct sampler *sampler);

// What a visit is told, beyond what the survey shows.
struct briefing {
    enum wire_visit_order order;
    struct wire_ticket ticket;
    pid_list tids;
    struct found_sites sites;
    bool is_alone, is_beside_preload, is_handed_pool;
};

// Of its wire_visit.
uint64_t resident_slot_address(const struct survey *survey, const struct sampler *sampler, size_t slot);

// Writes all for a visit of a thread in that state. Returns the address of the code to run, or zero.
uint64_t resident_brief(const struct survey *survey, const struct sampler *sampler,
                        const struct briefing *briefing, struct wire_visit *visit);

#endif
