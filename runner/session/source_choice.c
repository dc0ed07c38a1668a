#include "session/source_choice.h"

#include "base/memory.h"
#include "sources/list.h"

#define SOURCE_ENTRY(name) &name##_source,
static const struct source_type *const types[] = {SOURCES(SOURCE_ENTRY) NULL};

static bool add(const struct source_type *type, const struct source_request *request, source_set *chosen,
                struct error *error) {
    struct event_source *source = type->create(request, error);
    if (source) VECTOR_PUSH(chosen, source);
    return source;
}

bool source_choice_make(const struct source_request *request, source_set *chosen, struct error *error) {
    size_t index = 0;
    while (types[index] && (types[index]->is_addition || !types[index]->suits(request))) index++;
    if (!types[index]) return error_set(error, "this run needs a command to start");
    const struct source_type *type = types[index];
    struct error cause;
    if (type->is_allowed && !type->is_allowed(request, &cause))
        return request->main_process == MAIN_FOREIGN
                   ? error_set(error, "cannot attach to pid %d: %s", request->main_pid, cause.text)
                   : error_set(error, "cannot use --sampler ptrace: %s", cause.text);
    if (!add(type, request, chosen, error)) return false;
    for (index = 0; (type = types[index]); index++)
        if (type->is_addition && type->suits(request) && !add(type, request, chosen, error)) return false;
    return true;
}
