/* The `options` argument of a SQL function: a JSON object, read into a struct by a table. */
#ifndef TD_SETTINGS_H
#define TD_SETTINGS_H
#include "loaders/base/error.h"
#include "loaders/base/text.h"

#include <cjson/cJSON.h>

typedef struct td_setting td_setting;

/* Stores `value` in `field`. TD_MISUSE, with what was expected as the message, if it is unfit. */
typedef int td_setting_reader(const td_setting *setting, const cJSON *value, void *field,
                              td_error *err);

struct td_setting {
    const char *name; /* with underscores; users may write hyphens, as in the flag */
    td_setting_reader *read;
    size_t offset;       /* of its field */
    int64_t least, most; /* of an integer */
};

/* The first three members of the setting that is called like `field` of the struct `type`. */
#define TD_SETTING(type, field, reader)                                                            \
    .name = #field, .read = (reader), .offset = offsetof(type, field)

typedef struct td_strings {
    const char **items; /* for the owner to free */
    size_t count, capacity;
} td_strings;

/* `string` is not copied. NULL is taken for a copy that failed. */
int td_strings_add(td_strings *strings, const char *string);

td_setting_reader td_read_flag;    /* bool */
td_setting_reader td_read_integer; /* int64_t */
td_setting_reader td_read_string;  /* const char * */
td_setting_reader td_read_strings; /* td_strings, from one string or a list */

/* Parses with cJSON: SQLITE_OK, with no document if the text is no JSON, or else SQLITE_NOMEM.
 * `*end`, unless that is NULL, is where it stopped. */
int td_parse_document(td_text json, cJSON **document, const char **end);

/* Reads `json`, which may be TD_NO_TEXT, into `target`. A null member keeps its default. Strings
 * point into `*document`, which the caller deletes whatever the result. */
int td_settings_read(td_text json, const td_setting *settings, size_t count, void *target,
                     cJSON **document, td_error *err);

#endif
