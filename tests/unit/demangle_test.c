#include <stdio.h>
#include <string.h>

#include "symbols/alias.h"
#include "symbols/demangle.h"
#include "tests/unit/unit.h"
#include "util/alloc.h"

static void expect(const char *name, const char *readable)
{
    char *got = demangle(name);

    assert_string_equal(got, readable);
    free(got);
}

TEST(cxx_names_keep_their_suffixes)
{
    expect("_ZNK3geo4Grid4areaEi", "geo::Grid::area(int) const");
    expect("_Z4fillPc.part.0.cold", "fill(char*) [clone .part.0] [clone .cold]");
    expect("_Znwm@plt", "operator new(unsigned long)@plt");
}

TEST(rust_names_lose_their_hashes)
{
    expect("_ZN4grid4fill17h0123456789abcdefE", "grid::fill");
    expect("_ZN4grid4fill17h0123456789abcdefE.llvm.77", "grid::fill.llvm.77");
    expect("_ZN29_$LT$a..B$u20$as$u20$c..D$GT$1f17h0123456789abcdefE", "<a::B as c::D>::f");
    expect("_RNvCs1234_4grid4fill.cold", "grid::fill.cold");
}

TEST(other_names_stay)
{
    static const char *const names[] = {"",   "i",     "main.(*grid).fill", "fill.part.0",
                                        "_Z", "_Zbad", "_Read_input",       "_start"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        expect(names[i], names[i]);
}

/* Each parameter is a pair of the one before, so the readable form doubles 34 times. */
TEST(a_name_that_explodes_stays_mangled)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char name[1024] = "_Z1f1PIiiE";

    for (int i = 0; i < 34; i++)
        snprintf(name + strlen(name), 16, "S_IS%c_S%c_E", digits[i], digits[i]);
    expect(name, name);
    name[strlen("_Z1f1PIiiES_IS0_S0_E")] = '\0';
    expect(name, "f(P<int, int>, P<P<int, int>, P<int, int> >)");
}

TEST(deep_nesting_does_not_overflow_the_stack)
{
    for (size_t depth = 8000; depth < 1000000; depth *= 10) {
        char *name = xasprintf("_Z1f%*si", (int)depth, "");

        memset(name + 4, 'P', depth);
        expect(name, name);
        free(name);
    }
}

static void expect_better(const char *a, enum binding a_binding, const char *b,
                          enum binding b_binding)
{
    assert_true(alias__better(a, a_binding, b, b_binding));
    assert_false(alias__better(b, b_binding, a, a_binding));
}

TEST(the_alias_that_callers_write_wins)
{
    expect_better("read", BINDING_WEAK, "__read", BINDING_GLOBAL);
    expect_better("__errno", BINDING_GLOBAL, "errno.localalias", BINDING_LOCAL);
    expect_better("new_name@@V2", BINDING_GLOBAL, "old@V1", BINDING_GLOBAL);
    expect_better("strchr", BINDING_GLOBAL, "index", BINDING_WEAK);
    expect_better("open", BINDING_WEAK, "open64", BINDING_WEAK);
    expect_better("_ZN1AC2Ev", BINDING_GLOBAL, "_ZN1AC1Ev", BINDING_GLOBAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_names_keep_their_suffixes),
        cmocka_unit_test(rust_names_lose_their_hashes),
        cmocka_unit_test(other_names_stay),
        cmocka_unit_test(a_name_that_explodes_stays_mangled),
        cmocka_unit_test(deep_nesting_does_not_overflow_the_stack),
        cmocka_unit_test(the_alias_that_callers_write_wins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
