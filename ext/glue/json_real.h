/* Doubles as JSON text, whatever the host's locale. */
#ifndef TD_JSON_REAL_H
#define TD_JSON_REAL_H
#include "loaders/base/buffer.h"

/* Appends digits that read back as exactly `value`, and as a REAL: 3 is "3.0".
 * JSON has no NaN or infinity, so these are "null". */
void td_json_write_real(td_buffer *out, double value);

#endif
