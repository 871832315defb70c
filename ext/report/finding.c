#include "ext/report/finding.h"

#include "loaders/base/tuple.h"

td_finding td_first_finding(const td_findings *findings, const char *const *pictures) {
    for (size_t i = 0; i < findings->count; i++)
        if (td_text_is_among(td_text_of(findings->items[i].picture), pictures))
            return findings->items[i];
    return (td_finding){.rank = TD_NO_INT, .step = TD_NO_INT};
}
