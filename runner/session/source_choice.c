#include "session/source_choice.h"

#include "base/memory.h"
#include "model/verdicts.h"

#define SOURCE_ENTRY(name, NAME) [SAMPLER_##NAME] = &name##_source,
static const struct source_type *const types[SAMPLER_COUNT] = {SOURCES(SOURCE_ENTRY)};

// SAMPLER_COUNT where there is none.
static enum sampler next_suitable(enum sampler after, const struct source_request *request,
                                  enum wire_verdict verdict) {
    enum sampler next = after + 1;
    while (next < SAMPLER_COUNT && !types[next]->suits(request, verdict)) next++;
    return next;
}

static bool is_allowed(const struct source_type *type, const struct source_request *request,
                       struct error *cause) {
    return !type->is_allowed || type->is_allowed(request, cause);
}

static bool add(const struct source_type *type, const struct source_request *request, source_set *chosen,
                struct error *error) {
    struct event_source *source = type->create(request, error);
    if (source) VECTOR_PUSH(chosen, source);
    return source;
}

// Where the other is not allowed, the run goes on with the first, which still gives the program's total.
static bool fall_back(const struct source_type *other, const struct session_options *options,
                      const struct source_request *request, source_set *chosen, struct error *error) {
    struct event_source *first = chosen->items[0];
    const char *program = request->command[0], *obstacle = verdict_text(first->main_verdict);
    struct error cause;
    bool allowed = is_allowed(other, request, &cause);
    char *message =
        allowed ? memory_format("%s %s, so it is sampled with %s", program, obstacle, other->name)
                : memory_format("%s %s, so it needs %s: %s", program, obstacle, other->name, cause.text);
    if (options->on_notice) options->on_notice(message);
    free(message);
    if (!allowed) return true;
    first->type->free(first);
    chosen->count = 0;
    return add(other, request, chosen, error);
}

bool source_choice_make(const struct session_options *options, const struct source_request *request,
                        source_set *chosen, struct error *error) {
    bool is_automatic = options->sampler == SAMPLER_AUTOMATIC;
    enum sampler first =
        is_automatic ? next_suitable(SAMPLER_AUTOMATIC, request, WIRE_SAMPLED) : options->sampler;
    if (first == SAMPLER_COUNT || !types[first]->suits(request, WIRE_SAMPLED))
        return error_set(error, "this run needs a command to start");
    struct error cause;
    if (!is_allowed(types[first], request, &cause))
        return request->main_process == MAIN_FOREIGN
                   ? error_set(error, "cannot attach to pid %d: %s", options->target_pid, cause.text)
                   : error_set(error, "cannot use --sampler %s: %s", types[first]->name, cause.text);
    if (!add(types[first], request, chosen, error)) return false;

    enum wire_verdict verdict = chosen->items[0]->main_verdict;
    if (verdict == WIRE_SAMPLED || !is_automatic || !request->command) return true;
    enum sampler other = next_suitable(first, request, verdict);
    return other == SAMPLER_COUNT || fall_back(types[other], options, request, chosen, error);
}
