// Compares the kept blocks with a model that has the owner of each address at each time.
#include "process_code.h"

#include "resolver/kept_blocks.h"

enum { ADDRESSES = 96, CHANGES = 120, LONGEST = 12, STACK = 7 };

struct owners {
    uint64_t ids[ADDRESSES];
};

static struct wire_block random_block(unsigned short *seed, uint64_t id) {
    uint64_t size = 1 + random_below(seed, LONGEST);
    return (struct wire_block){.id = id,
                               .address = random_below(seed, ADDRESSES - LONGEST),
                               .size = size,
                               .weight = 1,
                               .kind = id % 2 ? WIRE_BLOCK_MAPPING : WIRE_BLOCK_HEAP};
}

static void model_clear(struct owners *owners, uint64_t id, uint64_t address) {
    for (size_t each = 0; each < ADDRESSES; each++)
        if (owners->ids[each] == id && (id % 2 == 0 || each == address)) owners->ids[each] = 0;
}

static void change(struct kept_blocks *blocks, struct owners *owners, unsigned short *seed,
                   struct block_times times) {
    struct wire_block block = random_block(seed, times.now_ns);
    uint64_t end = block.address + block.size, id = owners->ids[block.address];
    if (random_below(seed, 2)) {
        kept_blocks_remove(
            blocks, &(struct block_freed_event){.id = id, .address = block.address, .size = block.size},
            times);
        for (uint64_t address = block.address; address < end; address++) model_clear(owners, id, address);
        return;
    }
    kept_blocks_add(blocks, &block, times);
    kept_blocks_set_stack(blocks, &block, times.now_ns, STACK, false);
    for (uint64_t address = block.address; address < end; address++) {
        model_clear(owners, owners->ids[address], address);
        owners->ids[address] = block.id;
    }
}

// Returns how many addresses have an owner.
static uint64_t compare(struct kept_blocks *blocks, const struct owners *owners, uint64_t time_ns) {
    uint64_t owned = 0;
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct block_range *range = kept_blocks_find(blocks, address, time_ns);
        assert_int_equal(range ? range->id : 0, owners->ids[address]);
        owned += range != NULL;
    }
    return owned;
}

static void release(struct kept_blocks *blocks) {
    kept_blocks_forget(blocks);
    site_sizes_free(&blocks->sizes);
}

static void run_round(unsigned short *seed) {
    struct kept_blocks blocks = {0}, child = {0};
    struct owners owners = {0}, at_fork = {0}, at_hold = {0};
    uint64_t forked_ns = 1 + random_below(seed, CHANGES), held_ns = 1 + random_below(seed, CHANGES), most = 0;
    for (uint64_t now_ns = 1; now_ns <= CHANGES; now_ns++) {
        change(&blocks, &owners, seed, (struct block_times){now_ns, now_ns > held_ns ? held_ns : 0});
        uint64_t owned = compare(&blocks, &owners, now_ns);
        most = owned > most ? owned : most;
        assert_int_equal(site_sizes_most(&blocks.sizes, STACK), most);
        if (now_ns == held_ns) at_hold = owners;
        if (now_ns != forked_ns) continue;
        child = (struct kept_blocks){.live = block_tree_copy(blocks.live), .forked_ns = now_ns};
        at_fork = owners;
    }
    compare(&blocks, &at_hold, held_ns);
    release(&blocks);
    compare(&child, &at_fork, CHANGES);
    release(&child);
}

static void agrees_with_the_model_now_in_the_past_and_in_a_child(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 100; round++) run_round(seed);
}

static void a_late_stack_or_free_does_not_reach_the_next_block_at_that_address(void **state) {
    (void)state;
    struct kept_blocks blocks = {0};
    struct wire_block old = {.id = 1, .address = 64, .size = 32, .weight = 1}, new = old;
    new.id = 2;
    kept_blocks_add(&blocks, &old, (struct block_times){10, 0});
    kept_blocks_add(&blocks, &new, (struct block_times){20, 15});
    kept_blocks_set_stack(&blocks, &new, 20, STACK + 1, false);
    kept_blocks_remove(&blocks, &(struct block_freed_event){.id = 1, .address = 64, .size = 32},
                       (struct block_times){21, 15});
    kept_blocks_set_stack(&blocks, &old, 10, STACK, false);

    assert_int_equal(kept_blocks_find(&blocks, 80, 15)->stack, STACK);
    assert_int_equal(kept_blocks_find(&blocks, 80, 22)->stack, STACK + 1);
    assert_null(kept_blocks_find(&blocks, 80, 5));
    release(&blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model_now_in_the_past_and_in_a_child),
        cmocka_unit_test(a_late_stack_or_free_does_not_reach_the_next_block_at_that_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
