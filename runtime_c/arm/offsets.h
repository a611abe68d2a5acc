/* Assembly reads the fields of a struct by their offsets, which this macro checks at compile time. */
#include "portable/core/common.h"

/* C99 has no static assertion, so a field at another offset declares an array of negative size. */
#define MCUCC_ASSERT_OFFSET(tag, field, offset)                                                                        \
    typedef char tag##_##field##_is_where_assembly_reads_it[(offsetof(struct tag, field) == (offset)) ? 1 : -1]
