#include "runtimes/java/companion/layout.h"

struct layout layout;
