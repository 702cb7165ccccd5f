/* Added to numpy. argsort, nonzero and their like give positions, which have 32 bits here and 64 elsewhere.
 * Arithmetic on them can therefore wrap where a script's author would not expect it, so it must warn when it does. */
#pragma once

#include <fenv.h>
#include <stdint.h>

static inline long
narrow_position(int64_t exact)
{
    if (exact != (long)exact) {
        (void)feraiseexcept(FE_OVERFLOW);
    }
    return (long)exact;
}

/* `left operator right`, for operands of any real type. Positions are `long`, and numpy may convert that to `int`. */
#define CHECKED(left, operator, right)                                \
    __builtin_choose_expr(_Generic(left, int: 1, long: 1, default: 0), \
            narrow_position((int64_t)(left) operator (int64_t)(right)), (left) operator (right))
