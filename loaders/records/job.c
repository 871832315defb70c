#include "loaders/records/job.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"

#include <stdlib.h>
#include <sys/stat.h>

int td_jobs_make(td_jobs *jobs, const struct td_format *format, const td_file *files, size_t count,
                 td_job *job) {
    static const td_ranges all;
    *job = (td_job){.format = format,
                    .files = td_arena_alloc(&jobs->arena, count * sizeof *files),
                    .file_count = (int)count,
                    .rank = TD_NO_INT,
                    .step = TD_NO_INT,
                    .likely_rank = TD_NO_INT,
                    .process_id = TD_NO_INT,
                    .origin = td_text_of(files[TD_MAIN_FILE].path),
                    .started = TD_NO_INT,
                    .ranks = &all,
                    .steps = &all};
    if (!job->files) return SQLITE_NOMEM;
    memcpy(job->files, files, count * sizeof *files);
    return SQLITE_OK;
}

static int64_t modified_ns(const struct stat *status) {
#ifdef __APPLE__
    struct timespec time = status->st_mtimespec;
#else
    struct timespec time = status->st_mtim;
#endif
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

bool td_file_measure(const char *path, td_file *file) {
    struct stat status;
    *file = (td_file){0};
    /* A link that leads nowhere counts, so that it is refused and not overlooked. */
    if (stat(path, &status) == 0 ? !S_ISREG(status.st_mode) : lstat(path, &status) != 0)
        return false;
    file->bytes = status.st_size;
    file->modified_ns = modified_ns(&status);
    return true;
}

int td_jobs_find_file(td_jobs *jobs, const char *path, td_file *file) {
    if (!td_file_measure(path, file)) return SQLITE_OK;
    file->path = td_arena_copy(&jobs->arena, td_text_of(path));
    return file->path ? SQLITE_OK : SQLITE_NOMEM;
}

int td_jobs_find_beside(td_jobs *jobs, td_text path, td_text name, td_file *file) {
    static const char *const endings[] = {"", ".gz", ".zst"};
    td_buffer wanted = {0};
    int rc = SQLITE_OK;
    *file = (td_file){0};
    for (size_t i = 0; rc == SQLITE_OK && !file->path && i < TD_COUNT(endings); i++) {
        wanted.size = 0;
        td_buffer_add(&wanted, td_path_folder(path));
        td_buffer_add_char(&wanted, '/');
        td_buffer_add(&wanted, name);
        td_buffer_add_string(&wanted, endings[i]);
        rc = td_buffer_string(&wanted) ? td_jobs_find_file(jobs, wanted.data, file) : SQLITE_NOMEM;
    }
    td_buffer_free(&wanted);
    return rc;
}

int td_jobs_add(td_jobs *jobs, const td_job *job) {
    if (!TD_RESERVE(jobs->items, jobs->capacity, jobs->count + 1)) return SQLITE_NOMEM;
    jobs->items[jobs->count++] = *job;
    return SQLITE_OK;
}

/* Numbers go by value, so that part 10 follows part 9. They precede letters, so that actv_0-9.csv
 * comes before actv_grad_0-9.csv and numbers the layers from first to last. */
static int compare_paths(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t a_digits = strspn(a + same, "0123456789");
    size_t b_digits = strspn(b + same, "0123456789");
    bool are_numbers = (a_digits > 0 && b_digits > 0) || (same > 0 && td_is_digit(a[same - 1]));
    if (!are_numbers || a_digits == b_digits) return strcmp(a, b);
    return a_digits < b_digits ? -1 : 1;
}

static int compare_jobs(const void *a, const void *b) {
    const td_job *left = a;
    const td_job *right = b;
    int order = td_compare_ints(left->is_optional, right->is_optional);
    if (order == 0) order = td_compare_ints(left->argument, right->argument);
    if (order == 0) order = td_compare_ints(left->rank, right->rank);
    if (order == 0) order = td_compare_ints(left->first_step, right->first_step);
    if (order == 0) order = td_compare_ints(left->first_seq, right->first_seq);
    return order ? order : compare_paths(td_job_path(left), td_job_path(right));
}

void td_jobs_sort(td_jobs *jobs) {
    if (jobs->count > 0) qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_jobs);
}

int64_t td_jobs_bytes(const td_jobs *jobs) {
    int64_t bytes = 0;
    for (size_t i = 0; i < jobs->count; i++)
        for (int file = 0; file < jobs->items[i].file_count; file++)
            bytes += jobs->items[i].files[file].bytes;
    return bytes;
}

void td_jobs_free(td_jobs *jobs) {
    free(jobs->items);
    td_arena_free(&jobs->arena);
    *jobs = (td_jobs){0};
}
