/* Replaces WASI's <fenv.h>, which has no exception flags because WebAssembly sets none.
 * numpy also raises the flags by hand, for a singular matrix or an integer division by zero,
 * and may read them in another module. So they live in one variable, in float_flags.c. */
#pragma once

#include_next <fenv.h>

#ifdef __cplusplus
extern "C" {
#endif
extern __attribute__((visibility("default"))) int toolcrib_float_flags;
#ifdef __cplusplus
}
#endif

#define FE_INVALID 1
#define FE_DIVBYZERO 4
#define FE_OVERFLOW 8
#define FE_UNDERFLOW 16
#define FE_INEXACT 32
#undef FE_ALL_EXCEPT
#define FE_ALL_EXCEPT 61

#define feraiseexcept(flags) (toolcrib_float_flags |= (flags), 0)
#define feclearexcept(flags) (toolcrib_float_flags &= ~(flags), 0)
#define fetestexcept(flags) (toolcrib_float_flags & (flags))
