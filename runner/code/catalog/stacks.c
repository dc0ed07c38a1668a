// Most nodes of deep stacks have one callee. Keeping that in the node spares an entry of the map, which is
// several times as large.
#include "code/catalog/stacks.h"

#include <stdbool.h>

void stacks_free(struct stacks *stacks) {
    VECTOR_FREE(&stacks->nodes);
    map_free(&stacks->others);
}

stack_handle stacks_extend(struct stacks *stacks, stack_handle caller, location_handle location) {
    stack_handle first = caller ? stacks_node(stacks, caller)->first_callee : 0;
    if (first && stacks_node(stacks, first)->location == location) return first;
    bool is_first = caller && !first;
    stack_handle stack = is_first ? 0 : (stack_handle)map_get(&stacks->others, MAP_KEY(caller, location));
    if (stack) return stack;

    VECTOR_PUSH(&stacks->nodes, {caller, location, 0});
    stack = (stack_handle)stacks->nodes.count;
    if (is_first)
        stacks->nodes.items[caller - 1].first_callee = stack;
    else
        map_put(&stacks->others, MAP_KEY(caller, location), stack);
    return stack;
}
