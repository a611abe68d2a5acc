/* Lets assembler macros compute the numbers of their registers. */
#include "arm/function.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* Calls a macro with the values of up to four expressions, which must have no spaces in them. */
.macro numbered target_, a_, b_=0, c_=0, d_=0
    .altmacro
    \target_ %(\a_), %(\b_), %(\c_), %(\d_)
    .noaltmacro
.endm

/* A macro for `numbered` to call takes four numbers, whether it needs them or not. GNU as replaces its parameters even
   without a backslash, so their names end in an underscore, and it takes an ampersand for an operator on text. */

.macro load_floats base_, from_, to_, moves_on_
    .if \from_ == \to_
    .if \moves_on_
    vldmia r\base_!, {s\from_}
    .else
    vldr s\from_, [r\base_]
    .endif
    .elseif \moves_on_
    vldmia r\base_!, {s\from_-s\to_}
    .else
    vldmia r\base_, {s\from_-s\to_}
    .endif
.endm

.macro store_floats from_, to_, c_, d_
    .if \from_ == \to_
    vstr s\from_, [r4]
    .else
    vstmia r4, {s\from_-s\to_}
    .endif
.endm

.macro add_register to_, from_, amount_, d_
    add r\to_, r\from_, r\amount_
.endm
/* clang-format on */
#endif
