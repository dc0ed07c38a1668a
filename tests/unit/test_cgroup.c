// The reader of cgroups, on stand-in files in a temporary folder.
#include "base/memory.h"
#include "os/usage/cgroup.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[64];

static int enter_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/tickprof-cgroup-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) || mkdir("a b", 0700) || mkdir("a b/pod", 0700) ||
           mkdir("a b/pod/job", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

// The folder "a b" shows the cgroup `root` of v1's CPU controller, or of v2.
static struct cgroup *find(const char *membership, bool is_v1, const char *root) {
    char *mounts =
        memory_format("1 0 8:1 / / rw - ext4 /dev/root rw\n"
                      "nonsense - cgroup\n"
                      "2 1 0:2 / %s rw - cgroup cgroup rw,cpuset\n"
                      "3 1 0:3 %s %s/a\\040b rw shared:1 - %s\n",
                      folder, root, folder, is_v1 ? "cgroup cgroup rw,cpu,cpuacct" : "cgroup2 none rw");
    struct cgroup *cgroup = cgroup_find(membership, mounts);
    free(mounts);
    return cgroup;
}

static void assert_measure(struct measure measure, float expected) {
    assert_true(measure.is_known);
    assert_float_equal((float)measure.value, expected, 1e-6);
}

static void v2_takes_the_tightest_ancestor(void **state) {
    (void)state;
    put("a b/cpu.max", "400000 100000\n");
    put("a b/pod/cpu.max", "75000 50000\n");
    put("a b/pod/job/cpu.max", "max 100000\n");
    put("a b/pod/cpu.stat", "usage_usec 5\nthrottled_usec 1000000\n");
    put("a b/pod/job/cpu.stat", "usage_usec 5\nthrottled_usec 0\n");
    struct cgroup *cgroup = find("0::/pod/job\n", false, "/");
    assert_measure(cgroup_quota(cgroup), 1.5F);
    assert_measure(cgroup_throttled(cgroup), 0);
    put("a b/pod/cpu.stat", "usage_usec 9\nthrottled_usec 1250000\n");
    assert_measure(cgroup_throttled(cgroup), 0.25F);
    cgroup_free(cgroup);
}

static void v1_comes_first_and_may_be_mounted_from_below_its_root(void **state) {
    (void)state;
    put("a b/cpu.cfs_quota_us", "50000\n");
    put("a b/cpu.cfs_period_us", "100000\n");
    put("a b/cpu.stat", "nr_throttled 1\nthrottled_time 5\n");
    put("a b/pod/cpu.cfs_quota_us", "-1\n");
    put("a b/pod/cpu.cfs_period_us", "100000\n");
    struct cgroup *cgroup = find("3:cpuset:/\n2:cpu,cpuacct:/docker/1/pod\n0::/other\n", true, "/docker/1");
    put("a b/cpu.stat", "nr_throttled 9\nthrottled_time 2000000005\n");
    assert_measure(cgroup_quota(cgroup), 0.5F);
    assert_measure(cgroup_throttled(cgroup), 2);
    cgroup_free(cgroup);
}

static void a_namespace_feels_an_ancestor_that_it_cannot_see(void **state) {
    (void)state;
    put("a b/cpu.max", "max 100000\n");
    put("a b/cpu.stat", "throttled_usec 0\n");
    put("a b/cpu.stat.local", "throttled_usec 0\n");
    struct cgroup *cgroup = find("0::/\n", false, "/");
    put("a b/cpu.stat.local", "throttled_usec 500000\n");
    assert_false(cgroup_quota(cgroup).is_known);
    assert_measure(cgroup_throttled(cgroup), 0.5F);
    cgroup_free(cgroup);
}

static void nothing_is_known_of_a_cgroup_outside_the_mount(void **state) {
    (void)state;
    put("a b/cpu.max", "100000 100000\n");
    put("a b/cpu.stat", "throttled_usec 0\n");
    static const char *const cases[][2] = {
        {"0::/../a b\n", "/"}, {"0::/\n", "/../.."}, {"0::/xpod\n", "/x"}, {"0::/gone\n", "/"}, {"", "/"}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct cgroup *cgroup = find(cases[index][0], false, cases[index][1]);
        assert_false(cgroup_quota(cgroup).is_known || cgroup_throttled(cgroup).is_known);
        cgroup_free(cgroup);
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(v2_takes_the_tightest_ancestor),
        IN_FOLDER(v1_comes_first_and_may_be_mounted_from_below_its_root),
        IN_FOLDER(a_namespace_feels_an_ancestor_that_it_cannot_see),
        IN_FOLDER(nothing_is_known_of_a_cgroup_outside_the_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
