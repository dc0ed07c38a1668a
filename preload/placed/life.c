#include "placed/life.h"

#include "placed/actions.h"
#include "placed/placement.h"
#include "placed/threads.h"
#include "sites/patch.h"
#include "transport/attach.h"
#include "transport/fine_slots.h"
#include "transport/pool.h"

static _Atomic int users;

static bool change_state(uint32_t from, uint32_t to) {
    return atomic_compare_exchange_strong(&placement.state, &from, to);
}

// The hooks go late, so that the program never sees an action of ours.
static void clean_up(void) {
    threads_disarm_all();
    fine_slots_await_closed(FINE_SLOTS_EVERY_THREAD);
    placed_actions_end();
    patch_choose_calls(NULL, 0);
    patch_undo();
    attach_give_back_pool();
    placement.state = WIRE_PLACED_IDLE;
}

void life_exit(void) {
    if (--users == 0 && placement.state == WIRE_PLACED_LEAVING && !users &&
        change_state(WIRE_PLACED_LEAVING, WIRE_PLACED_CLEANING))
        clean_up();
}

bool life_enter(void) {
    users++;
    if (placement.state == WIRE_PLACED_ACTIVE) return true;
    life_exit();
    return false;
}

bool life_begin(void) { return change_state(WIRE_PLACED_IDLE, WIRE_PLACED_ACTIVE) && life_enter(); }

void life_end(void) {
    users++;
    change_state(WIRE_PLACED_ACTIVE, WIRE_PLACED_LEAVING);
    life_exit();
}

bool life_is_over(void) { return placement.state == WIRE_PLACED_IDLE; }

bool life_has_users(void) { return users || placement.state == WIRE_PLACED_CLEANING; }

void life_after_fork(void) {
    users = 0;
    pool_forget_writers();
    change_state(WIRE_PLACED_CLEANING, WIRE_PLACED_LEAVING);
}
