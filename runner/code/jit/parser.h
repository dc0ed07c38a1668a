// The two formats in which programs name their generated code. Both are read while they grow, and trusted in
// nothing: what is malformed is skipped and counted.
#ifndef TICKPROF_CODE_JIT_PARSER_H
#define TICKPROF_CODE_JIT_PARSER_H

#include "code/jit/code_map.h"

// Zeroed, with `map` set, at the start of a file.
struct jit_parser {
    struct code_map *map;
    uint64_t written_ns;  // When the bytes at hand were written: the time of code that states none.
    uint64_t earliest_ns; // A stated time outside [earliest_ns, latest_ns] is from another clock.
    uint64_t latest_ns;
    bool is_last; // No more bytes will come.
    uint64_t malformed;

    uint64_t skipping; // Bytes still to pass over.
    bool in_long_line, has_header, has_failed, is_from_v8;
    enum { JIT_BIAS_UNKNOWN, JIT_BIAS_NONE, JIT_BIAS_ADDED } bias; // In the addresses of lines.
    uint64_t lines_address; // Of the code that the lines below were given for.
    VECTOR(struct code_line) lines;
    char *lines_record; // Which their files point into.
};

// Each returns how many bytes it has used. Offer the rest again, with what follows it.
typedef size_t jit_parse_function(struct jit_parser *parser, const char *bytes, size_t size);
jit_parse_function perf_map_parse, jitdump_parse;

// Back to the start of a file. Frees what it holds, and keeps `map` and `malformed`.
void jit_parser_reset(struct jit_parser *parser);

#endif
