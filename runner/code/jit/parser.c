#include "code/jit/parser.h"

void jit_parser_reset(struct jit_parser *parser) {
    VECTOR_FREE(&parser->lines);
    free(parser->lines_record);
    *parser = (struct jit_parser){.map = parser->map, .malformed = parser->malformed};
}
