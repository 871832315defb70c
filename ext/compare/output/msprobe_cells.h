/* The cells of msprobe's CSV. Each function appends some, with a comma after each. */
#ifndef TD_MSPROBE_CELLS_H
#define TD_MSPROBE_CELLS_H
#include "ext/compare/options/options.h"
#include "ext/compare/pair/match.h"

/* The columns up to Err_message. `room` is for scratch. */
void td_msprobe_write_header(td_buffer *out, td_mode mode);
void td_msprobe_write_match(td_buffer *out, td_mode mode, const td_match *match, td_buffer *room);

/* `stack` is as in ops.stack, or empty. */
void td_msprobe_write_stack(td_buffer *out, td_text stack, td_buffer *room);
void td_msprobe_write_file_names(td_buffer *out, const td_match *match, td_buffer *room);

#endif
