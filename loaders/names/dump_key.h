/* What the key of a dump entry says, such as Module.head.Linear.forward.1. */
#ifndef TD_DUMP_KEY_H
#define TD_DUMP_KEY_H
#include "loaders/base/buffer.h"

typedef enum td_direction {
    TD_FORWARD,
    TD_BACKWARD,
    TD_PARAMETERS_GRAD,
    TD_DEBUG,
    TD_NO_DIRECTION,
} td_direction;

/* The word for it in a key, which is also the name of its metric. */
const char *td_direction_word(td_direction direction);
td_direction td_dump_key_direction(td_text key);
bool td_dump_key_is_module(td_text key);

/* Sets `stem` to `key` without its direction and call number, and returns that number. It returns 0
 * for a parameter gradient, whose number may keep counting across steps. */
int64_t td_dump_key_stem(td_text key, td_direction direction, td_buffer *stem);

/* Cuts a last part of digits off `name` and returns its value; 0 if there is none. */
int64_t td_cut_call_number(td_text *name);

#endif
