/* What the sections of a report know of its findings. */
#ifndef TD_REPORT_FINDING_H
#define TD_REPORT_FINDING_H
#include <stddef.h>
#include <stdint.h>

enum { TD_MOST_FINDINGS = 100 };

/* Its texts live as long as the page's data. */
typedef struct td_finding {
    int64_t rank, step; /* or TD_NO_INT */
    const char *subject, *query;
    const char *picture; /* see sql/report/findings.sql */
} td_finding;

typedef struct td_findings {
    td_finding items[TD_MOST_FINDINGS];
    size_t count;
} td_findings;

/* The first finding that has one of the `pictures`, which end with NULL. If there is none, the
 * result has no rank, no step and no texts. */
td_finding td_first_finding(const td_findings *findings, const char *const *pictures);

#endif
