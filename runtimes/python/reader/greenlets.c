#include "runtimes/python/reader/greenlets.h"

static bool is_of_greenlet(enum python_role role) {
    return role == PYTHON_ROLE_GREENLET || role == PYTHON_ROLE_GREENLET_MAYBE_ENTRY ||
           role == PYTHON_ROLE_GREENLET_ENTRY || role == PYTHON_ROLE_GREENLET_SWITCH;
}

// Up to the outermost frame with the role, in the first run of the module's frames that no Python code is
// inside of.
static size_t depth_of_last(const enum python_role *roles, size_t count, enum python_role wanted) {
    size_t depth = 0;
    bool is_in_run = false;
    for (size_t index = 0; index < count && roles[index] != PYTHON_ROLE_EVALUATOR; index++) {
        if (roles[index] == PYTHON_ROLE_GREENLET_ENTRY || (is_in_run && !is_of_greenlet(roles[index]))) break;
        is_in_run = is_of_greenlet(roles[index]);
        if (roles[index] == wanted) depth = index + 1;
    }
    return depth;
}

static size_t depth_of_entry(const enum python_role *roles, size_t count, size_t evaluations) {
    for (size_t index = 0; index < count; index++)
        if (roles[index] == PYTHON_ROLE_GREENLET_ENTRY) return index + 1;

    // Without that name, the entry is the call that no Python frame lies outside of.
    size_t evaluators = 0;
    bool may_miss_one = false; // The evaluator's cold part has no name in a stripped file.
    for (size_t index = 0; index < count; index++) {
        bool makes_call =
            index && (roles[index - 1] == PYTHON_ROLE_CALL || roles[index - 1] == PYTHON_ROLE_EVALUATOR);
        if (roles[index] == PYTHON_ROLE_GREENLET_MAYBE_ENTRY && makes_call &&
            evaluators + may_miss_one >= evaluations)
            return index + 1;
        may_miss_one |= !evaluators && roles[index] == PYTHON_ROLE_NAMELESS;
        evaluators += roles[index] == PYTHON_ROLE_EVALUATOR;
    }
    return 0;
}

struct python_greenlet python_greenlet_find(const enum python_role *roles, size_t count, bool is_whole,
                                            size_t evaluations) {
    size_t depth = depth_of_last(roles, count, PYTHON_ROLE_GREENLET_SWITCH);
    if (depth) return (struct python_greenlet){depth, true};

    // Where the functions that switch have no names, it shows in that the two stacks do not fit each other.
    size_t entry = depth_of_entry(roles, count, evaluations), evaluators = 0;
    for (size_t index = 0; index < (entry ? entry : count); index++)
        evaluators += roles[index] == PYTHON_ROLE_EVALUATOR;
    bool fit = entry ? evaluators <= evaluations
                     : is_whole && !is_of_greenlet(roles[count - 1]) && evaluators == evaluations;
    depth = fit ? 0 : depth_of_last(roles, count, PYTHON_ROLE_GREENLET_MAYBE_ENTRY);
    return depth ? (struct python_greenlet){depth, true} : (struct python_greenlet){entry, false};
}
