/* Memory that goes back to the system. glibc keeps what a thread has freed for that thread, so each
 * would stay as large as its largest record. Its settings are the host's, and are left alone. */
#ifndef TD_HEAP_H
#define TD_HEAP_H
#include <stddef.h>

/* A block, record or batch beyond this size is not kept for later use. */
enum { TD_HUGE_BYTES = 4 << 20 };

/* As realloc, but a huge block goes back to the system as soon as it is freed. */
void *td_heap_resize(void *block, size_t size);
/* Gives back other freed memory, such as SQLite's. It is slow, so it is for after a huge record. */
void td_heap_trim(void);

#endif
