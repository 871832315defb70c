/* Element types, as each framework spells them. */
#ifndef TD_DTYPE_H
#define TD_DTYPE_H
#include "loaders/base/text.h"

typedef struct td_dtype {
    const char *name; /* also NumPy's, with ml_dtypes for the types that NumPy lacks */
    const char *family;
    const char *torch;
    const char *mindspore; /* NULL if it has no such type */
} td_dtype;

/* The type that any framework calls `spelling`, or NULL. */
const td_dtype *td_dtype_find(td_text spelling);

#endif
