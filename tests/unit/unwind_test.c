/* The unwind table of a real library against readelf's reading of the same .eh_frame. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/unwind.h"
#include "tests/unit/unit.h"

#if defined(__x86_64__)
#define SP "rsp"
#define FP "rbp"
#else
#define SP "sp"
#define FP "x29"
#endif
#define MAX_COLUMNS 80

/* A row of readelf's; "u" is also its word for a register that has no rule yet. */
struct judged_row {
    u64 address;
    const char *cfa, *fp, *ra;
};

static union unwind_rule rule_at(const struct unwind_table *table, u64 address)
{
    size_t low = 0, high = table->rows.count;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;

        *(table->base + table->rows.items[middle].address <= address ? &low : &high) = middle;
    }
    return table->rules.items[table->rows.items[low].rule];
}

static void assert_place(const char *judged, const char *base, s32 offset)
{
    char text[32];

    snprintf(text, sizeof(text), "%s%+d", base, offset);
    assert_string_equal(text, judged);
}

static void check_row(const struct unwind_table *table, struct judged_row row)
{
    union unwind_rule rule = rule_at(table, row.address);
    bool simple = strncmp(row.cfa, SP "+", strlen(SP "+")) == 0 ||
                  strncmp(row.cfa, FP "+", strlen(FP "+")) == 0;

    assert_int_not_equal(rule.kind, UNWIND_NO_RULE);
    if (simple && row.ra[0] == 'c')
        assert_int_equal(rule.kind, UNWIND_OFFSET);
    if (rule.kind == UNWIND_OUTERMOST)
        assert_string_equal(row.ra, "u");
    if (rule.kind != UNWIND_OFFSET)
        return;
    assert_place(row.cfa, rule.flags & UNWIND_BASE_FP ? FP : SP, rule.cfa_offset);
    if (rule.flags & UNWIND_RA_IN_LR)
        assert_string_equal(row.ra, "u");
    else
        assert_place(row.ra, "c", rule.ra_offset);
    if (rule.flags & UNWIND_FP_SAVED)
        assert_place(row.fp, "c", rule.fp_offset);
    else
        assert_int_not_equal(row.fp[0], 'c');
}

/* Fills the columns that the line lacks with "u". A register's name follows its number: "r9 (r9)".
 */
static void split(char *line, const char **columns)
{
    size_t count = 0;

    for (char *word; count < MAX_COLUMNS - 1 && (word = strsep(&line, " \n"));)
        if (*word && *word != '(')
            columns[count++] = word;
    while (count < MAX_COLUMNS)
        columns[count++] = "u";
}

static size_t column_of(const char **columns, const char *name)
{
    size_t i = 0;

    while (i < MAX_COLUMNS - 1 && strcmp(columns[i], name) != 0)
        i++;
    return i;
}

/* Returns how many rows it checked. */
static size_t check_listing(const struct unwind_table *table, FILE *listing)
{
    size_t fp = 0, ra = 0, checked = 0;
    u64 fde_end = 0;
    char line[1024];

    while (fgets(line, sizeof(line), listing)) {
        const char *columns[MAX_COLUMNS];

        split(line, columns);
        if (strcmp(columns[3], "CIE") == 0) {
            fde_end = 0;
        } else if (strcmp(columns[3], "FDE") == 0) {
            fde_end = strtoull(strrchr(columns[5], '.') + 1, NULL, 16);
        } else if (strcmp(columns[0], "LOC") == 0) {
            fp = column_of(columns, FP);
            ra = column_of(columns, "ra");
        } else if (strlen(columns[0]) == 16 && strtoull(columns[0], NULL, 16) < fde_end) {
            check_row(table, (struct judged_row){strtoull(columns[0], NULL, 16), columns[1],
                                                 columns[fp], columns[ra]});
            checked++;
        }
    }
    return checked;
}

TEST(every_row_of_the_c_library_agrees_with_readelf)
{
    struct unwind_table table;
    struct error error;
    char command[4200];
    Dl_info library;
    FILE *listing;
    int fd;

    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
    assert_int_equal(unwind_table__read(fd, &table, &error), 0);
    close(fd);
    snprintf(command, sizeof(command), "readelf --debug-dump=frames-interp,no-follow-links '%s'",
             library.dli_fname);
    listing = popen(command, "r");
    assert_non_null(listing);
    assert_true(check_listing(&table, listing) > 10000);
    assert_int_equal(pclose(listing), 0);
    unwind_table__clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_c_library_agrees_with_readelf),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
