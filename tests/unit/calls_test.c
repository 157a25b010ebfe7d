/* The statistics of calls, as the kernel adds them up and as they merge, against plain formulas. */
#include <math.h>

#include "bpf/calls.h"
#include "profile/calls.h"
#include "tests/unit/unit.h"
#include "util/clock.h"

#define HOUR (3600 * SECOND)
#define KINDS 24
#define BINS 5

/* `times` calls that are all alike, so that a few of these stand for billions. */
struct calls {
    u64 times, duration, self;
    struct call_origin origin;
};

static unsigned bucket_of(u64 duration)
{
    unsigned bits = 0;

    while (bits < CALL_BUCKETS - 1 && duration >> bits)
        bits++;
    return bits;
}

static struct call_times times_of(u64 time, u64 count)
{
    return (struct call_times){(u128)time * count, (u128)time * time * count, time, time};
}

static struct call_stats stats_of(const struct calls *calls)
{
    struct call_stats stats = {
        .count = calls->times,
        .unwound = 1,
        .unfinished = 2,
        .duration = times_of(calls->duration, calls->times),
        .self = times_of(calls->self, calls->times),
        .longest = calls->origin,
        .shortest = calls->origin,
    };

    stats.histogram[bucket_of(calls->duration)] = calls->times;
    return stats;
}

static void assert_near(double got, long double expected)
{
    if (fabsl(got - expected) > 1e-9 * expected + 1e-6)
        fail_msg("got %.17g, expected %.17Lg", got, expected);
}

static u64 time_of(const struct calls *calls, bool self)
{
    return self ? calls->self : calls->duration;
}

/* The mean first, and then the distances from it: no sum of squares is involved. */
static void check_times(const struct call_times *times, u64 count, const struct calls *all,
                        bool self)
{
    long double shift = time_of(all, self), mean = 0, variance = 0;
    u64 min = UINT64_MAX, max = 0;
    u128 sum = 0;

    for (int i = 0; i < KINDS; i++) {
        sum += (u128)time_of(&all[i], self) * all[i].times;
        mean += (time_of(&all[i], self) - shift) * all[i].times / count;
        min = min_u64(min, time_of(&all[i], self));
        max = max_u64(max, time_of(&all[i], self));
    }
    for (int i = 0; i < KINDS; i++)
        variance += powl(time_of(&all[i], self) - shift - mean, 2) * all[i].times / count;
    assert_true(times->sum == sum);
    assert_int_equal(times->min, min);
    assert_int_equal(times->max, max);
    assert_near(call_times__mean(times, count), shift + mean);
    assert_near(call_times__stddev(times, count), sqrtl(variance));
}

/* `all` is in order of start, and the first of equally long calls is the one to keep. */
static void check_stats(const struct call_stats *stats, const struct calls *all)
{
    const struct calls *longest = all, *shortest = all;
    u64 histogram[CALL_BUCKETS] = {0}, count = 0;

    for (const struct calls *calls = all; calls < all + KINDS; calls++) {
        count += calls->times;
        histogram[bucket_of(calls->duration)] += calls->times;
        longest = calls->duration > longest->duration ? calls : longest;
        shortest = calls->duration < shortest->duration ? calls : shortest;
    }
    assert_int_equal(stats->count, count);
    assert_int_equal(stats->unwound, KINDS);
    assert_int_equal(stats->unfinished, 2 * KINDS);
    assert_memory_equal(stats->histogram, histogram, sizeof(histogram));
    assert_int_equal(stats->longest.start, longest->origin.start);
    assert_int_equal(stats->longest.tid, longest->origin.tid);
    assert_int_equal(stats->shortest.start, shortest->origin.start);
    assert_int_equal(stats->shortest.tid, shortest->origin.tid);
    check_times(&stats->duration, count, all, false);
    check_times(&stats->self, count, all, true);
}

/* Merges in a random order and grouping, as threads, paths and files do. Some bins stay empty. */
static struct call_stats merge_somehow(const struct calls *all, u64 *seed)
{
    struct call_stats bins[BINS] = {0}, merged = {0};
    unsigned used = 1 + next_random(seed) % BINS, first = next_random(seed) % KINDS;

    for (unsigned i = 0; i < KINDS; i++) {
        struct call_stats stats = stats_of(&all[(first + 7 * i) % KINDS]);

        call_stats__merge(&bins[next_random(seed) % used], &stats);
    }
    for (unsigned i = 0; i < BINS; i++)
        call_stats__merge(&merged, &bins[(first + i) % BINS]);
    return merged;
}

static void check_merges(u64 base, u64 spread, u64 most_times, u64 seed)
{
    for (int round = 0; round < 200; round++) {
        struct calls all[KINDS];
        struct call_stats merged;

        for (int i = 0; i < KINDS; i++) {
            u64 duration = base + next_random(&seed) % spread;

            all[i] = (struct calls){1 + next_random(&seed) % most_times,
                                    duration,
                                    next_random(&seed) % (duration + 1),
                                    {1000 + i, next_random(&seed) % 99999}};
        }
        merged = merge_somehow(all, &seed);
        check_stats(&merged, all);
    }
}

TEST(merges_of_single_calls_agree_with_a_direct_computation)
{
    check_merges(0, 20 * MILLISECOND, 1, 1);
}

TEST(ties_keep_the_earlier_call_in_any_order_of_merging)
{
    check_merges(0, 3, 4, 2);
}

TEST(billions_of_hour_long_calls_do_not_overflow)
{
    check_merges(0, 2 * HOUR, 1000000000, 3);
}

TEST(nanoseconds_of_deviation_survive_in_billions_of_hour_long_calls)
{
    check_merges(HOUR, 5, 1000000000, 4);
}

TEST(calls_that_did_not_return_leave_the_minimum_alone)
{
    struct call_stats stats = {.unwound = 3}, one = stats_of(&(struct calls){1, 70, 50, {9, 8}});

    call_stats__merge(&stats, &one);
    call_stats__merge(&stats, &(struct call_stats){.unfinished = 1});
    assert_int_equal(stats.duration.min, 70);
    assert_int_equal(stats.self.min, 50);
    assert_int_equal(stats.shortest.tid, 8);
    assert_int_equal(stats.unwound, 4);
    assert_int_equal(stats.unfinished, 3);
}

TEST(the_kernel_adds_up_what_128_bit_arithmetic_does)
{
    struct call_stats expected = {0};
    struct calls_figures figures = {0};
    u64 seed = 5;

    for (u64 start = 0; start < 20000; start++) {
        u64 duration = next_random(&seed) >> (16 + start % 48), self = duration / 3;
        struct call_stats one = stats_of(&(struct calls){1, duration, self, {start, 0}});

        call_stats__merge(&expected, &one);
        calls_figures__add(&figures, start, duration, self);
    }
    assert_int_equal(figures.count, expected.count);
    assert_true(figures.duration.sum == expected.duration.sum);
    assert_int_equal(figures.duration.squares_low, (u64)expected.duration.squares);
    assert_int_equal(figures.duration.squares_high, (u64)(expected.duration.squares >> 64));
    assert_int_equal(figures.self.squares_low, (u64)expected.self.squares);
    assert_int_equal(figures.self.squares_high, (u64)(expected.self.squares >> 64));
    assert_int_equal(figures.duration.min, expected.duration.min);
    assert_int_equal(figures.duration.max, expected.duration.max);
    assert_int_equal(figures.longest_start, expected.longest.start);
    assert_int_equal(figures.shortest_start, expected.shortest.start);
    assert_memory_equal(figures.histogram, expected.histogram, sizeof(expected.histogram));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_of_single_calls_agree_with_a_direct_computation),
        cmocka_unit_test(ties_keep_the_earlier_call_in_any_order_of_merging),
        cmocka_unit_test(billions_of_hour_long_calls_do_not_overflow),
        cmocka_unit_test(nanoseconds_of_deviation_survive_in_billions_of_hour_long_calls),
        cmocka_unit_test(calls_that_did_not_return_leave_the_minimum_alone),
        cmocka_unit_test(the_kernel_adds_up_what_128_bit_arithmetic_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
