#include <stdlib.h>

#include "tests/unit/unit.h"
#include "util/brief_name.h"
#include "util/types.h"

TEST(arguments_and_parameters_go_and_the_rest_stays)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"parse_row.cold", "parse_row.cold"},
        {"std::map<int, std::less<int> >::find(int const&) const", "std::map::find"},
        {"bool std::operator< <char>(char, char)", "bool std::operator<"},
        {"S::operator()(int)", "S::operator()"},
        {"S::operator->() const", "S::operator->"},
        {"f<&S::operator> >(void (*)(int))", "f"},
        {"operator new(unsigned long)", "operator new"},
        {"(anonymous namespace)::f(int)::{lambda(int)#1}", "(anonymous namespace)::f::{lambda#1}"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
         "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"main.(*Server).handle", "main.(*Server).handle"},
        {"never<closed", "never<closed"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *brief = brief_name(cases[i][0]);

        assert_string_equal(brief, cases[i][1]);
        free(brief);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_parameters_go_and_the_rest_stays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
