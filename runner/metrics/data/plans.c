#include "metrics/data/plans.h"

#include "base/memory.h"
#include "os/proc_mem.h"

enum { MAX_FUNCTION_BYTES = 1 << 20, MAX_CODE_BYTES = 4 << 20, MAX_WAYS = 2048, MAX_PLANS = 1 << 16 };

void plans_clear(struct plans *plans) {
    MAP_EACH (entry, &plans->flows) function_flow_free(entry->pointer);
    MAP_EACH (entry, &plans->plans) free(entry->pointer);
    map_free(&plans->flows);
    map_free(&plans->plans);
    plans->code_bytes = plans->way_count = 0;
}

struct module {
    struct plans *plans;
    const struct mapping *mapping;
    int pid;
};

static const struct function_flow *find_flow(void *context, uint64_t address) {
    const struct module *module = context;
    struct plans *plans = module->plans;
    struct image *image = module->mapping->image;
    struct symbol_frame function = symbolizer_lookup(plans->symbolizer, image, address);
    uint64_t start = function.function_address, size = function.function_end - start;
    if (address - start >= size || size > MAX_FUNCTION_BYTES) return NULL;
    struct function_flow *flow = map_get_pointer(&plans->flows, MAP_KEY(image, start));
    if (flow) return flow;
    uint8_t *code = memory_zeroed(size, 1);
    if (image_read_code(image, start, code, size) ||
        (image_is_local(image) && proc_mem_read(module->pid, start + module->mapping->bias, code, size))) {
        flow = function_flow_create(code, size, start);
        map_put_pointer(&plans->flows, MAP_KEY(image, start), flow);
        plans->code_bytes += size;
    }
    free(code);
    return flow;
}

const struct access_plan *plans_get(struct plans *plans, const struct mapping *mapping, int pid, uint64_t pc,
                                    bool is_fault) {
    uint64_t address = pc - mapping->bias;
    struct map_key key = MAP_KEY(mapping->image, address << 1 | is_fault);
    struct access_plan *plan = map_get_pointer(&plans->plans, key);
    if (plan) return plan;
    if (plans->code_bytes > MAX_CODE_BYTES || plans->way_count > MAX_WAYS || plans->plans.count > MAX_PLANS)
        plans_clear(plans);
    struct module module = {plans, mapping, pid};
    const struct function_flow *flow = find_flow(&module, address);
    if (!flow) return NULL;
    plan = access_plan_create(flow, (struct callee_finder){find_flow, &module}, address, is_fault);
    plans->way_count += access_plan_way_count(plan);
    map_put_pointer(&plans->plans, key, plan);
    return plan;
}
