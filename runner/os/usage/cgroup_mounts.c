#include "os/usage/cgroup_mounts.h"

#include <string.h>

bool cgroup_list_holds(const char *list, const char *word) {
    for (size_t length; *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(word) && strncmp(list, word, length) == 0) return true;
    return false;
}

// mountinfo writes a space, a tab, a newline and a backslash in octal.
static char *unescape(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ = (char)(is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        if (is_escape) from += 3;
    }
    *to = '\0';
    return text;
}

const char *cgroup_path_below(const char *path, const char *root) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (*path != '/' || strncmp(path, root, length) != 0) return NULL;
    const char *below = path + length;
    bool leads_out = strcmp(below, "/..") == 0 || strncmp(below, "/../", strlen("/../")) == 0;
    if (leads_out || (*below && *below != '/')) return NULL;
    return strcmp(below, "/") == 0 ? "" : below;
}

// A line is "id parent device root mount-point options [tags] - type source options".
static bool parse_line(char *line, struct cgroup_mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail) return false;
    *tail = '\0';
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    bool is_v1 = strcmp(type, "cgroup") == 0;
    if (!is_v1 && strcmp(type, "cgroup2") != 0) return false;
    for (int skipped = 0; skipped < 3; skipped++) strsep(&line, " ");
    char *root = strsep(&line, " "), *point = strsep(&line, " ");
    if (!point) return false;
    *mount = (struct cgroup_mount){unescape(root), unescape(point), tail ? tail : "", is_v1};
    return true;
}

bool cgroup_mounts_next(char **text, struct cgroup_mount *mount) {
    for (char *line; (line = strsep(text, "\n"));)
        if (parse_line(line, mount)) return true;
    return false;
}
