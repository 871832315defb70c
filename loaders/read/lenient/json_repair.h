/* Rewrites one damaged JSON record as sound JSON, for the strict parser to read. It is called only
 * after that parser has failed, does no I/O, and takes time linear in the record's length. */
#ifndef TD_JSON_REPAIR_H
#define TD_JSON_REPAIR_H
#include "loaders/base/buffer.h"

/* docs/damaged-files.md explains each to users. */
typedef enum td_repair_kind {
    TD_REPAIR_STRING,
    TD_REPAIR_WORD,
    TD_REPAIR_NUMBER,
    TD_REPAIR_SYNTAX,
    TD_REPAIR_KINDS,
} td_repair_kind;

/* The next child of a container, from before its comma and key; or the container's end. */
typedef struct td_damaged_record {
    td_text text;      /* from there on, with a NUL after it */
    bool is_last;      /* the file ends with `text` */
    char closer;       /* of the container */
    bool is_first;     /* of its children */
    const char *large; /* as in td_json_next_member_except: of this member, only the key is taken */
} td_damaged_record;

/* It starts out zeroed, and may be used again. */
typedef struct td_json_repair {
    td_buffer sound;   /* the record */
    const char *value; /* where its value began in the text */
    const char *end;   /* and where it ended */
    const char *doubt; /* why it cannot be repaired, if there is more to say than that */
    struct td_repair_tally {
        int64_t count;
        const char *first;
    } made[TD_REPAIR_KINDS];
} td_json_repair;

/* SQLITE_OK, SQLITE_NOMEM, TD_CUT if it needs more text, or TD_DAMAGED. */
int td_json_repair_record(td_json_repair *repair, const td_damaged_record *record);
/* What a repair of this kind found, for a warning. */
const char *td_repair_describe(td_repair_kind kind);

#endif
