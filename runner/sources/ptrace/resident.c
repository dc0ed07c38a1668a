#include "sources/ptrace/resident.h"

#include "base/memory.h"
#include "common/bare/range.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

enum { USUAL_STACK_BYTES = 8 << 20, MAX_STACK_BYTES = 1 << 30 };

#define PLACEMENT(field)                                                                                     \
    (survey->sampler + (uint64_t)sampler->header.placement + offsetof(struct wire_placement, field))

static bool is_collecting(const struct survey *survey, const struct sampler *sampler) {
    uint64_t pool = 0, state = 0;
    uint32_t futex = 0;
    return survey_read(survey, survey->sampler + (uint64_t)sampler->header.pool, &pool, sizeof pool) &&
           survey_read(survey, pool + offsetof(struct wire_pool, state), &state, sizeof state) &&
           survey_read(survey, pool + offsetof(struct wire_pool, runner_futex), &futex, sizeof futex) &&
           state != WIRE_STATE_DETACHED && futex && futex != WIRE_RUNNER_DIED;
}

bool resident_read(const struct survey *survey, const struct sampler *sampler, struct resident *resident) {
    struct wire_placement *head = memory_zeroed(1, sizeof *head);
    bool is_read =
        survey->sampler && survey_read(survey, PLACEMENT(state), head, offsetof(struct wire_placement, tids));
    *resident = (struct resident){head->state,
                                  head->pid,
                                  head->process_id,
                                  head->ticket.run_id,
                                  head->is_visited,
                                  head->is_confined,
                                  head->lacks_action_hook,
                                  head->started_run_id == head->ticket.run_id,
                                  head->state == WIRE_PLACED_ACTIVE && is_collecting(survey, sampler)};
    free(head);
    return is_read;
}

void resident_list_threads(const struct survey *survey, const struct sampler *sampler, pid_list *armed,
                           pid_list *holders) {
    struct wire_placed_threads *list = memory_zeroed(1, sizeof *list);
    survey_read(survey, survey->sampler + (uint64_t)sampler->header.threads, list, sizeof *list);
    for (const struct wire_placed_thread *entry = list->entries;
         entry < list->entries + MIN(list->used, WIRE_MAX_THREADS); entry++) {
        if (entry->tid > 0 && entry->is_armed) VECTOR_PUSH(armed, entry->tid);
        if (entry->tid > 0 && entry->holds_stack) VECTOR_PUSH(holders, entry->tid);
    }
    free(list);
}

static bool is_shared_with(const struct survey *survey, const struct sampler *sampler, pid_t other) {
    uint64_t before = 0, changed, seen = 0;
    struct survey others;
    bool is_shared =
        survey_take(&others, other, NULL) && survey_read(&others, PLACEMENT(probe), &before, sizeof before);
    changed = before + 1;
    is_shared = is_shared && survey_write(survey, PLACEMENT(probe), &changed, sizeof changed) &&
                survey_read(&others, PLACEMENT(probe), &seen, sizeof seen) && seen == changed;
    survey_free(&others);
    return is_shared;
}

bool resident_is_borrowed(const struct survey *survey, const struct sampler *sampler,
                          const struct resident *resident, pid_t pid) {
    bool is_inner = !proc_shares_namespace(survey->tid, "pid");
    const pid_t others[] = {survey->status.parent, is_inner ? 0 : resident->pid};
    if (resident->pid == (is_inner ? proc_read_own_id(pid) : pid)) return false;
    for (size_t index = 0; index < COUNT_OF(others); index++)
        if (others[index] && is_shared_with(survey, sampler, others[index])) return true;
    return false;
}

// The identity comes last, so that half a sampler is never taken for one.
bool resident_write_image(const struct survey *survey, const struct sampler *sampler) {
    uint8_t *bytes = sampler_relocate(sampler, survey->sampler);
    const uint64_t *identity = &sampler->header.identity;
    memset(bytes + sampler->header_offset, 0, sizeof *identity);
    bool is_written =
        survey_write(survey, survey->sampler, bytes, sampler->size) &&
        survey_write(survey, survey->sampler + sampler->header_offset, identity, sizeof *identity);
    free(bytes);
    return is_written;
}

static void describe_process(const struct survey *survey, struct wire_placement *placement) {
    pid_t pid = (pid_t)proc_read_status_number(survey->tid, "Tgid");
    struct proc_stat status = {0};
    if (proc_read_stat(pid, pid, &status))
        memcpy(placement->name, status.name, strnlen(status.name, sizeof placement->name - 1));
    proc_read_stat(survey->tid, 0, &status);
    struct rlimit stack = {USUAL_STACK_BYTES, USUAL_STACK_BYTES};
    prlimit(pid, RLIMIT_STACK, NULL, &stack);
    placement->main_stack_end = status.stack_start ? status.stack_start + sizeof(uint64_t) : 0;
    placement->main_stack_start =
        status.stack_start ? page_end(status.stack_start - MIN(stack.rlim_cur, MAX_STACK_BYTES)) : 0;
    placement->vdso = survey_auxiliary(survey, AT_SYSINFO_EHDR);
    VECTOR_EACH (map, &survey->maps)
        if (placement->module_count < WIRE_MAX_MODULES)
            placement->modules[placement->module_count++] =
                (struct wire_module){map->path ? map->file_start : 0, map->start, map->end};
}

static bool write_start(const struct survey *survey, const struct sampler *sampler,
                        const struct briefing *briefing) {
    struct wire_placement *placement = memory_zeroed(1, sizeof *placement);
    placement->ticket = briefing->ticket;
    placement->is_go = briefing->sites.has_go;
    placement->is_alone = briefing->is_alone;
    placement->has_action_site = briefing->sites.has_action_site;
    placement->is_beside_preload = briefing->is_beside_preload;
    placement->is_handed_pool = briefing->is_handed_pool;
    placement->site_count = (uint32_t)briefing->sites.sites.count;
    describe_process(survey, placement);
    bool is_written =
        survey_write(survey, PLACEMENT(ticket), &placement->ticket, PLACEMENT(tids) - PLACEMENT(ticket)) &&
        survey_write(survey, PLACEMENT(sites), briefing->sites.sites.items,
                     placement->site_count * sizeof *placement->sites) &&
        survey_write(survey, PLACEMENT(modules), placement->modules,
                     placement->module_count * sizeof *placement->modules);
    free(placement);
    return is_written;
}

uint64_t resident_slot_address(const struct survey *survey, const struct sampler *sampler, size_t slot) {
    return survey->sampler + (uint64_t)sampler->header.visits + slot * sizeof(struct wire_visit);
}

// In turn, so that the slot which was used last is the last to be used again. One that stays busy is that of
// a thread which has jumped out of a handler, or is missing from a fork.
static size_t choose_slot(const struct survey *survey, const struct sampler *sampler) {
    struct wire_visit slots[WIRE_VISIT_SLOTS] = {0};
    uint64_t next = 0;
    survey_read(survey, resident_slot_address(survey, sampler, 0), slots, sizeof slots);
    survey_read(survey, PLACEMENT(visit_count), &next, sizeof next);
    for (int tried = 0; tried < WIRE_VISIT_SLOTS && slots[next % WIRE_VISIT_SLOTS].is_busy; tried++) next++;
    survey_write(survey, PLACEMENT(visit_count), &(uint64_t){next + 1}, sizeof next);
    return next % WIRE_VISIT_SLOTS;
}

uint64_t resident_brief(const struct survey *survey, const struct sampler *sampler,
                        const struct briefing *briefing, struct wire_visit *visit) {
    uint32_t thread_count = (uint32_t)MIN(briefing->tids.count, WIRE_MAX_THREADS);
    size_t slot = choose_slot(survey, sampler);
    visit->is_busy = true;
    visit->order = briefing->order;
    bool is_written =
        survey_write(survey, PLACEMENT(is_visited), &(uint64_t){true}, sizeof(uint64_t)) &&
        (briefing->order != WIRE_VISIT_START || write_start(survey, sampler, briefing)) &&
        survey_write(survey, PLACEMENT(thread_count), &thread_count, sizeof thread_count) &&
        survey_write(survey, PLACEMENT(tids), briefing->tids.items, thread_count * sizeof(int32_t)) &&
        survey_write(survey, resident_slot_address(survey, sampler, slot), visit, sizeof *visit);
    return is_written ? survey->sampler + (uint64_t)sampler->header.visit_code + slot * WIRE_VISIT_CODE_SIZE
                      : 0;
}
