// Folded stacks: "root;caller;leaf VALUE", with time in microseconds. The format has no quoting.
#include "output/export/formats.h"

#include "base/text.h"
#include "query/call_tree.h"

#include <inttypes.h>
#include <string.h>

// Frees the label.
static char *frame_name(char *label) {
    char *name = text_escape(label);
    free(label);
    for (char *separator = name; (separator = strchr(separator, ';'));) *separator = ':';
    return name;
}

// Frames that read alike are one, so that no line comes twice.
static struct map_key by_name(const void *report, unsigned keys, struct subject subject) {
    char *name = frame_name(keys_label(report, keys, subject));
    struct map_key key = map_key_of_string(0, name);
    free(name);
    return key;
}

static void print_stacks(const struct call_tree *tree, char *const *names, enum metric_unit unit, FILE *out) {
    const char **path = (const char **)memory_zeroed(tree->nodes.count, sizeof *path); // By depth.
    for (uint32_t index = 0; (index = call_tree_next(tree, index)) && !ferror(out);) {
        const struct call_node *node = &tree->nodes.items[index];
        path[node->depth] = names[node->group];
        int64_t steps = unit_steps(unit, node->self.value);
        if (!steps) continue;
        for (uint32_t depth = 1; depth <= node->depth; depth++) {
            fputs(path[depth], out);
            fputc(depth < node->depth ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", steps);
    }
    free((void *)path);
}

bool folded_print(const struct request *request) {
    struct groups groups =
        groups_build_with(request->report, groups_keys_with_code(request->keys), by_name, request->report);
    string_list names = {0};
    VECTOR_PUSH(&names, NULL);
    for (uint32_t group = 1; group < groups.members.count; group++)
        VECTOR_PUSH(&names, frame_name(groups_label(&groups, group)));
    int64_t left_out;
    struct call_tree tree = call_tree_build_positive(&groups, &left_out);
    print_stacks(&tree, names.items, request->report->metric.unit, request->page.out);
    request_note_left_out(request, left_out);
    call_tree_free(&tree);
    string_list_free(&names);
    groups_free(&groups);
    return true;
}
