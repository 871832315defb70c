/* Streaming reader for JSON files of any size. The caller enters the outer containers and takes
 * their children, the records, one at a time; memory is bounded by the largest record. What a
 * call returns is valid until the next call. A reader belongs to one thread.
 * A damaged record is repaired if the meter takes note of repairs. */
#ifndef TD_JSON_H
#define TD_JSON_H
#include "loaders/read/input.h"
#include "loaders/read/json/json_value.h"
#include "loaders/read/lenient/json_repair.h"

typedef struct td_json {
    td_input input;
    td_json_parser parser;
    td_json_repair repair;
    td_error *err;
    int64_t record_offset; /* where the latest value began */
    td_text key;           /* of the member that was left unread */
    bool is_first;         /* the current container has had no child yet */
    bool is_closed;        /* its end came instead of a child */
} td_json;

/* Call td_json_close whatever the result. */
int td_json_open(td_json *json, const char *path, td_meter *meter, td_error *err);
void td_json_close(td_json *json);

/* Enters the object that comes next. `what` names it, should it be something else. */
int td_json_enter_object(td_json *json, const char *what);
/* The next member, whole: SQLITE_ROW, or SQLITE_DONE on leaving the object. */
int td_json_next_member(td_json *json, const td_json_value **member);
/* As above, but the member called `large` is left unread, for the caller to enter, and
 * `*member` is then NULL. A `*` at the end of `large` stands for any text. */
int td_json_next_member_except(td_json *json, const char *large, const td_json_value **member);
/* Enters the array that comes next, and takes its elements, in the same way. */
int td_json_enter_array(td_json *json, const char *what);
int td_json_next_element(td_json *json, const td_json_value **element);
/* Frees the latest record's values if they are huge. The texts that they point to stay valid. */
void td_json_drop_values(td_json *json);
/* The first byte of the value that comes next; NUL at the end of the file. */
int td_json_peek(td_json *json, char *first);
/* Checks that nothing follows the outermost value. */
int td_json_finish(td_json *json);

/* Calls `visit` for each member of a file that is one object. */
typedef int td_json_visitor(void *context, td_json *json, const td_json_value *member);
int td_json_read_members(const char *path, td_meter *meter, td_json_visitor *visit, void *context,
                         td_error *err);

/* Fails with TD_DAMAGED at the latest record. */
#define td_json_reject(json, ...)                                                                  \
    td_fail_at((json)->err, TD_DAMAGED, (json)->record_offset, __VA_ARGS__)

#endif
