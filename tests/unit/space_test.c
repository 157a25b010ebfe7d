#include "tests/unit/unit.h"

#include <string.h>

#include "collect/proc_maps.h"
#include "collect/space.h"

#define PAGES 48
#define STEPS 120
#define FILES 3

/* What a page held at one time. */
struct page {
    bool mapped;
    const struct mapped_file *file;
    u64 offset;
};

static void assert_page(const struct space *space, u64 address, u64 time, struct page expected)
{
    const struct mapping *found = space__find(space, address, time);

    assert_int_equal(found != NULL, expected.mapped);
    if (!found)
        return;
    assert_ptr_equal(found->file, expected.file);
    if (found->file)
        assert_int_equal(address - found->start + found->offset, expected.offset);
}

static void check_one_history(u64 seed)
{
    struct mapped_file files[FILES] = {0};
    struct page history[STEPS + 1][PAGES] = {0};
    struct space *space = space__new(1, 0, NULL), *child;

    for (u64 time = 1; time <= STEPS; time++) {
        u64 start = next_random(&seed) % PAGES, choice = next_random(&seed) % (FILES + 1);
        struct mapping mapping = {
            .start = start,
            .end = min_u64(start + 1 + next_random(&seed) % 12, PAGES),
            .offset = start + next_random(&seed) % 2,
            .since = time,
            .file = choice < FILES ? &files[choice] : NULL,
        };

        space__map(space, mapping);
        memcpy(history[time], history[time - 1], sizeof(history[time]));
        for (u64 page = start; page < mapping.end; page++)
            history[time][page] = (struct page){true, mapping.file, mapping.offset + page - start};
    }
    child = space__new(2, STEPS, space);
    for (u64 time = 0; time <= STEPS; time++) {
        for (u64 page = 0; page < PAGES; page++)
            assert_page(space, page, time, history[time][page]);
        space__forget_past(space, time);
    }
    for (u64 page = 0; page < PAGES; page++)
        assert_page(child, page, STEPS, history[STEPS][page]);
    assert_int_equal(space->past.count, 0);
    space__free(space);
    space__free(child);
    for (size_t i = 0; i < FILES; i++)
        assert_int_equal(files[i].users, 0);
}

TEST(an_address_has_the_mapping_that_it_had_at_the_time)
{
    for (u64 seed = 0; seed < 30; seed++)
        check_one_history(seed);
}

static void describe_line(void *context, const struct proc_mapping *line)
{
    vec_push((string_vec *)context,
             xasprintf("%" PRIx64 "+%" PRIx64 " %d %" PRIx64 " %" PRIu64 " <%s>", line->start,
                       line->end - line->start, line->executable, line->offset, line->inode,
                       line->path));
}

TEST(maps_lines_keep_their_paths_and_bad_ones_are_skipped)
{
    char text[] = "1000-3000 r-xp 00002000 fd:01 77      /opt/my app (deleted)\n"
                  "3000-2000 r-xp 00000000 00:00 0\n"
                  "garbage\n"
                  "4000-5000 r-\n"
                  "7000-8000 rw-p 00000000 00:00 0";
    string_vec lines = {0};

    proc_maps__parse(text, describe_line, &lines);
    assert_int_equal(lines.count, 2);
    for (size_t i = 0; i < lines.count; i++)
        assert_string_equal(lines.items[i], i ? "7000+1000 0 0 0 <>"
                                              : "1000+2000 1 2000 77 </opt/my app (deleted)>");
    string_vec__free(&lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_has_the_mapping_that_it_had_at_the_time),
        cmocka_unit_test(maps_lines_keep_their_paths_and_bad_ones_are_skipped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
