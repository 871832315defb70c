#include "ext/profile/stragglers/job.h"

#include <stdlib.h>

size_t td_job_step_end(const td_job_model *job, size_t first) {
    size_t end = first;
    while (end < job->rank_step_count && job->rank_steps[end].step == job->rank_steps[first].step)
        end++;
    return end;
}

td_text td_job_group_name(const td_job_model *job, int group) {
    for (const int *number = td_map_first(&job->groups); number; number = td_map_next(number))
        if (*number == group) return td_map_key(number);
    return TD_NO_TEXT;
}

void td_job_model_free(td_job_model *job) {
    free(job->ranks);
    free(job->stages);
    free(job->rank_steps);
    td_map_free(&job->groups);
    td_map_free(&job->members);
    td_sorter_free(&job->points);
}
