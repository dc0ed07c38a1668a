#include "query/frames_in_time.h"

enum { MAX_OVERLAP = 8, MAX_DEPTH = 32 };

static uint32_t process_of(const struct profile *profile, uint32_t thread_id) {
    return PROFILE_ROW(profile, programs, PROFILE_ROW(profile, threads, thread_id)->program_id)->process_id;
}

static int compare_frames(const void *left_item, const void *right_item) {
    const struct timed_frame *left = left_item, *right = right_item;
    return left->process_id != right->process_id ? COMPARE(left->process_id, right->process_id)
                                                 : COMPARE(left->start_ns, right->start_ns);
}

static void take_new_spans(struct frames_in_time *index, const struct profile *profile) {
    for (index->frames.count = 0; index->spans_seen < profile->spans.count; index->spans_seen++) {
        const struct span_row *span = &profile->spans.items[index->spans_seen];
        if (span->thread_id && PROFILE_ROW(profile, tasks, span->task_id)->kind == TASK_FRAME)
            VECTOR_PUSH(&index->frames, {process_of(profile, span->thread_id), span->task_id, span->start_ns,
                                         span->start_ns + span->duration_ns});
    }
    VECTOR_SORT(&index->frames, compare_frames);
}

static uint32_t scope_for(struct frames_in_time *index, struct profile *profile, uint32_t parent_id,
                          uint32_t task_id) {
    if (!map_get(&index->scopes, MAP_KEY(parent_id, task_id))) {
        VECTOR_PUSH(&profile->scopes, {parent_id, task_id});
        map_put(&index->scopes, MAP_KEY(parent_id, task_id), profile->scopes.count);
    }
    return (uint32_t)map_get(&index->scopes, MAP_KEY(parent_id, task_id));
}

static uint32_t wrap(struct frames_in_time *index, struct profile *profile, uint32_t scope_id,
                     uint32_t frame_id) {
    uint32_t inner[MAX_DEPTH];
    size_t count = 0;
    for (uint32_t id = scope_id; id && count < MAX_DEPTH; id = PROFILE_ROW(profile, scopes, id)->parent_id)
        if ((inner[count++] = PROFILE_ROW(profile, scopes, id)->task_id) == frame_id) return scope_id;
    scope_id = scope_for(index, profile, 0, frame_id);
    while (count) scope_id = scope_for(index, profile, scope_id, inner[--count]);
    return scope_id;
}

uint32_t frames_in_time_scope_of(struct frames_in_time *index, struct profile *profile,
                                 const struct sample_row *sample) {
    if (index->spans_seen < profile->spans.count) take_new_spans(index, profile);
    uint32_t scope_id = sample->scope_id;
    if (!index->frames.count || sample->kind == SAMPLE_CLOCK) return scope_id;
    struct timed_frame wanted = {.process_id = process_of(profile, sample->thread_id),
                                 .start_ns = sample->time_ns};
    size_t started = VECTOR_COUNT_LEADING(item, &index->frames, compare_frames(item, &wanted) <= 0);
    for (size_t step = 1; step <= MAX_OVERLAP && step <= started; step++) {
        const struct timed_frame *frame = &index->frames.items[started - step];
        if (frame->process_id == wanted.process_id && frame->end_ns > sample->time_ns)
            scope_id = wrap(index, profile, scope_id, frame->task_id);
    }
    return scope_id;
}

void frames_in_time_free(struct frames_in_time *index) {
    VECTOR_FREE(&index->frames);
    map_free(&index->scopes);
}
