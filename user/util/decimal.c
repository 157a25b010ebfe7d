#include "util/decimal.h"

struct decimal decimal__of(u128 value)
{
    struct decimal result = {0};
    char reversed[sizeof(result.text)];
    size_t length = 0;
    u64 narrow;

    /* Division is far cheaper in 64 bits. */
    for (; value > UINT64_MAX; value /= 10)
        reversed[length++] = (char)('0' + value % 10);
    narrow = value;
    do
        reversed[length++] = (char)('0' + narrow % 10);
    while (narrow /= 10);
    for (size_t i = 0; i < length; i++)
        result.text[i] = reversed[length - 1 - i];
    return result;
}

struct decimal address__hex(u64 address)
{
    struct decimal result = {"0x"};
    int digits = (67 - __builtin_clzll(address | 1)) / 4;

    for (; digits; digits--, address >>= 4)
        result.text[1 + digits] = "0123456789abcdef"[address & 15];
    return result;
}
