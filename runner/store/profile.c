#include "store/profile.h"

#include <string.h>

int64_t profile_total(const struct profile *profile, const char *metric_name) {
    return strcmp(metric_name, METRIC_NAME_CPU) == 0 ? profile->total_weight_ns : 0;
}

const struct figure_row *profile_figure(const struct profile *profile, uint32_t run_id, const char *name) {
    PROFILE_EACH (figure, profile, figures)
        if (figure->run_id == run_id && strcmp(figure->name, name) == 0) return figure;
    return NULL;
}

void profile_free(struct profile *profile) {
    string_list_free(&profile->strings);
    VECTOR_FREE(&profile->runs);
    VECTOR_FREE(&profile->metrics);
    VECTOR_FREE(&profile->processes);
    VECTOR_FREE(&profile->programs);
    VECTOR_FREE(&profile->threads);
    VECTOR_FREE(&profile->modules);
    VECTOR_FREE(&profile->files);
    VECTOR_FREE(&profile->functions);
    VECTOR_FREE(&profile->locations);
    VECTOR_FREE(&profile->frames);
    VECTOR_FREE(&profile->stacks);
    VECTOR_FREE(&profile->tasks);
    VECTOR_FREE(&profile->spans);
    VECTOR_FREE(&profile->scopes);
    VECTOR_FREE(&profile->locks);
    VECTOR_FREE(&profile->figures);
    VECTOR_FREE(&profile->crashes);
    VECTOR_FREE(&profile->notes);
}
