// ITT's counters. One name has one value in the whole tree.
#include "companions/annotations/itt_objects.h"
#include "companions/annotations/totals.h"

enum type { UNKNOWN, U64, S64, U32, S32, U16, S16, FLOAT, DOUBLE };

HOST_EXPORT struct itt_counter *__itt_counter_create(const char *name, const char *domain) {
    return itt_intern_counter(domain, name, U64);
}

HOST_EXPORT struct itt_counter *__itt_counter_create_typed(const char *name, const char *domain, int type) {
    return itt_intern_counter(domain, name, type);
}

HOST_EXPORT struct itt_counter *__itt_counter_create_v3(const struct itt_domain *domain, const char *name,
                                                        int type) {
    return itt_intern_counter(itt_name_of(domain), name, type);
}

static void change(const struct itt_counter *counter, double amount, bool is_relative) {
    if (counter)
        totals_change_counter(totals_key_of(WIRE_COUNTER, counter->domain, counter->name), amount,
                              is_relative);
}

HOST_EXPORT void __itt_counter_inc(const struct itt_counter *counter) { change(counter, 1, true); }
HOST_EXPORT void __itt_counter_dec(const struct itt_counter *counter) { change(counter, -1, true); }
HOST_EXPORT void __itt_counter_inc_delta(const struct itt_counter *counter, uint64_t delta) {
    change(counter, (double)delta, true);
}
HOST_EXPORT void __itt_counter_dec_delta(const struct itt_counter *counter, uint64_t delta) {
    change(counter, -(double)delta, true);
}

static double read_value(const void *value, enum type type) {
    switch (type) {
    case S64: return (double)*(const int64_t *)value;
    case U32: return *(const uint32_t *)value;
    case S32: return *(const int32_t *)value;
    case U16: return *(const uint16_t *)value;
    case S16: return *(const int16_t *)value;
    case FLOAT: return *(const float *)value;
    case DOUBLE: return *(const double *)value;
    default: return (double)*(const uint64_t *)value;
    }
}

HOST_EXPORT void __itt_counter_set_value(const struct itt_counter *counter, const void *value) {
    if (counter && value) change(counter, read_value(value, counter->type), false);
}

HOST_EXPORT void __itt_counter_set_value_v3(const struct itt_counter *counter, const void *value) {
    __itt_counter_set_value(counter, value);
}

HOST_EXPORT void __itt_counter_set_value_ex(const struct itt_counter *counter, const void *clock,
                                            uint64_t time, const void *value) {
    (void)clock, (void)time;
    __itt_counter_set_value(counter, value);
}

static void change_by_name(const struct itt_domain *domain, const struct itt_string *name, double amount) {
    change(&(struct itt_counter){.name = itt_text_of(name), .domain = itt_name_of(domain)}, amount, true);
}

HOST_EXPORT void __itt_counter_inc_v3(const struct itt_domain *domain, const struct itt_string *name) {
    change_by_name(domain, name, 1);
}
HOST_EXPORT void __itt_counter_dec_v3(const struct itt_domain *domain, const struct itt_string *name) {
    change_by_name(domain, name, -1);
}

HOST_EXPORT void __itt_counter_inc_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
                                            uint64_t delta) {
    change_by_name(domain, name, (double)delta);
}

HOST_EXPORT void __itt_counter_dec_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
                                            uint64_t delta) {
    change_by_name(domain, name, -(double)delta);
}
