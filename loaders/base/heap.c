#include "loaders/base/heap.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* No thread's heap has room for this, so glibc maps it apart. Untouched pages cost nothing. */
enum { ALWAYS_MAPPED_BYTES = 64 << 20 };

void *td_heap_resize(void *block, size_t size) {
    if (size > TD_HUGE_BYTES && size < ALWAYS_MAPPED_BYTES) size = ALWAYS_MAPPED_BYTES;
    return realloc(block, size);
}

void td_heap_trim(void) {
#ifdef __GLIBC__
    (void)malloc_trim(0); /* it only tells whether there was anything to give back */
#endif
}
