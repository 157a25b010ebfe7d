#include "collect/accounts.h"

#include "unit.h"

/* The books of one hardware event, fed with what a kernel might say. */
struct books {
    struct plan_event event;
    struct plan_member member;
    struct plan_group group;
    struct plan plan;
    struct statement statement;
    struct accounts *accounts;
    struct profile_cell cell; /* of the last window */
};

static struct books *open_books(bool by_frequency, u64 rate)
{
    struct books *books = xcalloc(1, sizeof(*books));

    books->event = (struct plan_event){.name = "e", .sampled_as = "e", .meaning = "e"};
    books->member.attr = (struct perf_event_attr){.freq = by_frequency, .sample_period = rate};
    books->group.members.items = &books->member;
    books->plan.events.items = &books->event;
    books->plan.groups.items = &books->group;
    books->group.members.count = books->plan.events.count = books->plan.groups.count = 1;
    books->statement.streams = books->statement.divisor = 1;
    books->accounts = accounts__new(&books->plan);
    return books;
}

static void free_books(struct books *books)
{
    accounts__free(books->accounts);
    free(books);
}

/* A window of 1000 ns, with samples that weigh 100 each. */
static struct profile_event window(struct books *books, u64 count, u64 running, u64 samples)
{
    struct perf_reading *reading = books->statement.readings;
    struct profile *profile = profile__new();
    struct profile_event event;

    reading->count += count;
    reading->enabled += 1000;
    reading->running += running;
    if (samples)
        vec_push(&profile->cells,
                 (struct profile_cell){.samples = samples, .total = samples * 100, .peak = 100});
    accounts__close_window(books->accounts, &books->statement, profile);
    event = profile->events.items[0];
    books->cell = samples ? profile->cells.items[0] : (struct profile_cell){0};
    profile__free(profile);
    return event;
}

TEST(a_gap_is_reported_in_its_own_window_only)
{
    struct books *books = open_books(false, 100);

    assert_int_equal(window(books, 100099, 1000, 1000).gap, 0);
    assert_int_equal(window(books, 100000, 1000, 700).gap, 30000);
    assert_int_equal(window(books, 100000, 1000, 1000).gap, 0);
    free_books(books);
}

TEST(small_shortfalls_do_not_add_up_to_a_gap)
{
    struct books *books = open_books(false, 100);

    for (int i = 0; i < 100; i++)
        assert_int_equal(window(books, 100000, 1000, 990).gap, 0);
    free_books(books);
}

TEST(a_counter_that_never_interrupts_is_all_gap)
{
    struct books *books = open_books(true, 4000);

    assert_int_equal(window(books, 100000, 1000, 0).gap, 100000);
    free_books(books);
}

TEST(multiplexing_scales_every_amount_but_not_the_samples)
{
    struct books *books = open_books(false, 100);
    struct profile_event event = window(books, 100000, 250, 500);

    assert_int_equal(event.flags, EVENT_SCALED);
    assert_int_equal(event.count, 400000);
    assert_int_equal(event.gap, 200000);
    assert_int_equal(books->cell.total, 200000);
    assert_int_equal(books->cell.peak, 400);
    assert_int_equal(books->cell.samples, 500);
    assert_int_equal(window(books, 0, 0, 0).flags, EVENT_NEVER_RAN);
    assert_int_equal(window(books, 100, 1000, 1).flags, 0);
    free_books(books);
}

TEST(time_on_another_kind_of_core_is_not_multiplexing)
{
    struct books *books = open_books(false, 100);

    books->event.on_some_cores = true;
    assert_int_equal(window(books, 50000, 250, 500).flags, 0);
    assert_int_equal(books->cell.total, 50000);
    assert_int_equal(window(books, 0, 0, 0).flags, 0);
    free_books(books);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gap_is_reported_in_its_own_window_only),
        cmocka_unit_test(small_shortfalls_do_not_add_up_to_a_gap),
        cmocka_unit_test(a_counter_that_never_interrupts_is_all_gap),
        cmocka_unit_test(multiplexing_scales_every_amount_but_not_the_samples),
        cmocka_unit_test(time_on_another_kind_of_core_is_not_multiplexing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
