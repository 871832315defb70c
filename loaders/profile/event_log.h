/* Writes events to a spool, and reads them back in order or by offset. */
#ifndef TD_EVENT_LOG_H
#define TD_EVENT_LOG_H
#include "loaders/base/spool.h"
#include "loaders/profile/event.h"

/* The event's offset is the size that the spool had before the call. */
int td_event_write(td_spool *log, const td_event *event);
/* SQLITE_ROW or SQLITE_DONE. The texts are valid until the reader's next call. */
int td_event_read(td_spool_reader *reader, td_event *event);

#endif
