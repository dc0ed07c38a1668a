#include "placed/placement.h"

struct wire_placement placement;
struct placed_program placed_program;
