/* The element types of tensor files, and how their bytes become doubles. */
#ifndef TD_ELEMENT_H
#define TD_ELEMENT_H
#include "loaders/base/text.h"

/* Numbers are decoded so many at a time: a count that is fixed lets compilers vectorise. */
enum { TD_RUN = 256 };

typedef struct td_element {
    const char *name;        /* as in td_dtype */
    const char *numpy;       /* kind and size in a .npy header, or NULL; E2 is MindSpore's */
    const char *storage;     /* the class of its storage in a .pt file, or NULL */
    const char *safetensors; /* its dtype in such a header, or NULL */
    int parts;               /* the numbers in an element: 2 if it is complex, else 1 */
    int part_size;           /* in bytes */
    bool is_integer;
    /* Decodes TD_RUN numbers in this machine's byte order. */
    void (*decode)(const char *restrict bytes, double *restrict numbers);
} td_element;

/* Each gives NULL for a type that cannot be read. */
const td_element *td_element_named(td_text name);
const td_element *td_element_of_numpy(td_text kind_and_size);
const td_element *td_element_of_storage(td_text storage);
const td_element *td_element_of_safetensors(td_text dtype);

static inline int td_element_size(const td_element *element) {
    return element->parts * element->part_size;
}

#endif
