/* cmocka, after the headers that it needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The analyzer does not know that a failed assertion never returns. */
#ifdef __clang_analyzer__
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) ? (void)0 : __builtin_trap())
#endif

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The next number of a seeded sequence (SplitMix64), for property tests. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;

    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}
