#include "code/reader.h"

const struct runtime_reader *const runtime_readers[RUNTIME_COUNT] = {
    [RUNTIME_java] = &java_reader,
    [RUNTIME_python] = &python_reader,
    [RUNTIME_node] = &node_reader,
};
