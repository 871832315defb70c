/* Reading only what was appended to a file. Its loader leaves a resume point, and the next load
 * with the option follow hands that back in the job, if the file has only grown since. */
#ifndef TD_RESUME_H
#define TD_RESUME_H
#include "loaders/records/task.h"

/* A digest of the first bytes of a plain file, and of the last before `offset`. It is TD_NO_INT if
 * the file is shorter or cannot be read. */
int64_t td_resume_digest(const char *path, int64_t offset);

/* Not if the file is packed or encoded, since offsets in its text are then not those of its bytes.
 */
bool td_resume_is_possible(const td_input *input);
/* Moves `input`, which is at most past its header, to the job's resume point, if it has one. */
int td_resume_skip(const td_job *job, td_input *input, td_error *err);

/* Adds a row of resume_points, unless the file has no digest. */
int td_resume_save(td_task *task, int64_t offset, int64_t reread_step, td_text state);

#endif
