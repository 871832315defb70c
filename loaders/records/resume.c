#include "loaders/records/resume.h"

#include "loaders/base/path.h"
#include "loaders/read/binary.h"

#include <unistd.h>

enum { SAMPLE_BYTES = 4096 };

int64_t td_resume_digest(const char *path, int64_t offset) {
    char sample[2 * SAMPLE_BYTES];
    int64_t size = offset < SAMPLE_BYTES ? offset : SAMPLE_BYTES;
    if (size <= 0) return TD_NO_INT;
    td_error ignored;
    td_binary file;
    int rc = td_binary_open(&file, path, &ignored);
    if (rc == SQLITE_OK) rc = td_binary_read(&file, (td_extent){0, size}, sample, &ignored);
    if (rc == SQLITE_OK)
        rc = td_binary_read(&file, (td_extent){offset - size, size}, sample + size, &ignored);
    td_binary_close(&file);
    if (rc != SQLITE_OK) return TD_NO_INT;
    return (int64_t)(td_hash((td_text){sample, 2 * (size_t)size}) >> 1);
}

bool td_resume_is_possible(const td_input *input) {
    return !input->bytes.unpacker && !input->decoder;
}

int td_resume_skip(const td_job *job, td_input *input, td_error *err) {
    if (!job->resume_state) return SQLITE_OK;
    if (job->resume_offset <= td_input_offset(input, input->end)) {
        input->at = input->data + (job->resume_offset - input->offset);
        return SQLITE_OK;
    }
    if (lseek(input->bytes.descriptor, job->resume_offset, SEEK_SET) < 0)
        return td_fail_errno(err, TD_UNREADABLE, "cannot be read");
    input->at = input->end = input->data;
    input->offset = job->resume_offset;
    input->is_last = false;
    return td_input_more(input, err);
}

int td_resume_save(td_task *task, int64_t offset, int64_t reread_step, td_text state) {
    int64_t digest = td_resume_digest(td_job_path(task->job), offset);
    if (digest == TD_NO_INT) return SQLITE_OK;
    return td_task_add_fact(
        task, TD_TABLE_RESUME_POINTS, 0, TD_NO_STEP,
        TD_TUPLE(td_int(offset), td_int(digest), td_int(reread_step), td_txt(state)));
}
