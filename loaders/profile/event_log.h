/* Events that are put by, to be read again in turn or by their places. */
#ifndef TD_EVENT_LOG_H
#define TD_EVENT_LOG_H
#include "loaders/base/spool.h"
#include "loaders/profile/event.h"

/* The place of the event is the size that the spool had before. */
int td_event_write(td_spool *log, const td_event *event);
/* SQLITE_ROW or SQLITE_DONE. The texts are valid until the reader's next call. */
int td_event_read(td_spool_reader *reader, td_event *event);

#endif
