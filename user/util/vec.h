/*
 * Growable arrays. A zeroed VEC is empty. It owns `items` but not what they point to, and growing
 * it moves them. The macros evaluate `vec` more than once.
 */
#pragma once

#include "util/alloc.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(u32) u32_vec;
typedef VEC(u64) u64_vec;
/* Strings that the vector's owner releases with string_vec__free(). */
typedef VEC(char *) string_vec;

/* Makes room for `wanted` items in all. */
#define vec_reserve(vec, wanted)                                                                   \
    ((vec)->items = vec__reserve((vec)->items, &(vec)->capacity, (wanted), sizeof(*(vec)->items)))

/* Appends a value, which may be a compound literal. The value must not read `vec` itself. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

/* Sets the number of items; new ones are zeroed. */
#define vec_resize(vec, wanted)                                                                    \
    ((vec)->items = vec__resize((vec)->items, &(vec)->count, &(vec)->capacity, (wanted),           \
                                sizeof(*(vec)->items)))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Declares `item` as a pointer to each item in turn. The loop must not grow `vec`. */
#define vec_for_each(item, vec)                                                                    \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Releases the array and leaves the vector empty. */
#define vec_free(vec)                                                                              \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Frees each string, then the array. */
void string_vec__free(string_vec *strings);

/* Sorts numbers and removes repeats. */
void u32_vec__sort(u32_vec *numbers);
/* Whether sorted `numbers` has `number`. */
bool u32_vec__has(const u32_vec *numbers, u32 number);

/* What the macros above are made of. */
void *vec__grow(void *items, size_t *capacity, size_t wanted, size_t size) NEVER_NULL;
void *vec__resize(void *items, size_t *count, size_t *capacity, size_t wanted,
                  size_t size) NEVER_NULL;

static inline void *vec__reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    return items && wanted <= *capacity ? items : vec__grow(items, capacity, wanted, size);
}
