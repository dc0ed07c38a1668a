// Feeds a parser with a file that a profiled process is writing, and may replace or start afresh.
#ifndef TICKPROF_CODE_JIT_GROWING_FILE_H
#define TICKPROF_CODE_JIT_GROWING_FILE_H

#include "code/jit/parser.h"
#include "os/files/file.h"

// The process that the file must be from.
struct file_author {
    int pid; // As the runner sees it, or zero.
    uint64_t start_ns;
};

enum file_refusal { FILE_NOT_REFUSED, FILE_STALE, FILE_FOREIGN };

struct growing_file {
    char *path; // As the process sees it.
    jit_parse_function *parse;
    struct jit_parser parser;
    enum file_refusal refusal;

    struct file opened;
    uint64_t offset;
    char head[128]; // Its first bytes, which change if it is written afresh.
    size_t head_size;
    VECTOR(char) unused; // What the parser has yet to take.
};

// Takes `path`. The file need not exist.
struct growing_file *growing_file_create(char *path, jit_parse_function *parse, struct code_map *map);
void growing_file_free(struct growing_file *file);

// Parses what is new, and returns whether there was any.
bool growing_file_read(struct growing_file *file, const struct file_author *author, bool is_last);

#endif
