/* Allocators that fail on demand and count what is still held. They stand in for SQLite's, for
 * cJSON's and, through the linker's --wrap, for the calls that the project makes to libc. */
#ifndef TD_ALLOCATORS_H
#define TD_ALLOCATORS_H
#include <stdbool.h>

/* The threads are counted apart, so that an allocation has the same number in every run. */
typedef enum allocator {
    LIBC_IN_CALLER,
    LIBC_IN_WORKERS,
    SQLITE_IN_CALLER,
    SQLITE_IN_WORKERS,
    ALLOCATORS,
} allocator;

/* Call it on the thread that is to be the caller, before SQLite starts. */
bool allocators_install(void);
/* Makes `which` refuse its allocations `first` to `last`, counted from 0 and from now. */
void allocators_refuse(allocator which, long first, long last);
/* Ends the refusals. Returns the number of allocations that `which` was asked for. */
long allocators_relent(void);
long allocators_blocks_held(void);

#endif
