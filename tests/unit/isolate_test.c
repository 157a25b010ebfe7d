#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/isolate.h"
#include "tests/unit/unit.h"
#include "util/alloc.h"
#include "util/clock.h"

#define LARGE_SIZE (3 << 20)

/* Each job does what its letter in the context says. */
static int obey(void *letters, size_t index, FILE *out, struct error *error)
{
    const volatile char *truncated;

    switch (((const char *)letters)[index]) {
    case 'b':
        truncated = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
        return *truncated;
    case 'c':
        return raise(SIGSEGV);
    case 'e':
        fputs("half an answer", out);
        return error__set(error, ENOEXEC, "job %zu refuses", index);
    case 'h':
        return pause();
    case 'l':
        return fprintf(out, "%*s", LARGE_SIZE, "end") < 0;
    case 'p':
        return fprintf(out, "%d", getpid()) < 0;
    default:
        return 0;
    }
}

static struct isolated_result *run(const char *letters, unsigned workers, u64 time_limit)
{
    return isolate__run_batch(
        &(struct isolated_batch){obey, (void *)letters, strlen(letters), workers, time_limit});
}

TEST(a_crash_costs_only_its_own_job)
{
    for (unsigned workers = 1; workers <= 3; workers++) {
        struct isolated_result *results = run("lcbe-l", workers, 60 * SECOND);

        assert_int_equal(results[0].size, LARGE_SIZE);
        assert_string_equal(results[1].data, "reading it crashed (Segmentation fault)");
        assert_string_equal(results[2].data, "reading it crashed (Bus error)");
        assert_int_equal(results[3].status, -ENOEXEC);
        assert_string_equal(results[3].data, "job 3 refuses");
        assert_int_equal(results[4].status + results[4].size, 0);
        assert_string_equal(results[5].data + LARGE_SIZE - 3, "end");
        isolate__free_results(results, 6);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    }
}

TEST(jobs_share_a_process)
{
    struct isolated_result *results = run("pep", 1, 60 * SECOND);

    assert_string_equal(results[0].data, results[2].data);
    assert_int_not_equal(strtol(results[0].data, NULL, 10), getpid());
    isolate__free_results(results, 3);
}

static int hang(void *context, FILE *out, struct error *error)
{
    return obey(context, 0, out, error);
}

TEST(a_hang_ends_at_the_time_limit)
{
    struct error error;
    size_t size;
    char *data;

    assert_int_equal(isolate__run(hang, "h", 20 * MILLISECOND, &data, &size, &error), -ETIMEDOUT);
    assert_null(data);
    assert_non_null(strstr(error.message, "took longer than 20"));
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_costs_only_its_own_job),
        cmocka_unit_test(jobs_share_a_process),
        cmocka_unit_test(a_hang_ends_at_the_time_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
