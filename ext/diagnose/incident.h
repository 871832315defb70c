/* One fault shows in many series. This finds which anomalies belong together, and which came
 * first. */
#ifndef TD_INCIDENT_H
#define TD_INCIDENT_H
#include "ext/diagnose/baseline.h"
#include "ext/diagnose/model_norms.h"

/* What the whole model did in the metric of an anomaly. Only trend_screening tells it. */
typedef struct td_model_context {
    double norm; /* in its rank and step */
    td_model_past past;
    double first, last; /* at each end of its rank's record */
    double typical;     /* among the ranks of its step */
    bool is_scaled;
} td_model_context;

typedef struct td_anomaly {
    td_row_key key;
    int64_t previous_step; /* of its series */
    double value;
    td_baseline usual;
    double score;
    double strength; /* the size of its log ratio */
    td_site site;
    td_model_context model;
    int64_t incident;
    double peak;  /* the greatest strength in its incident */
    int64_t date; /* its step, where that speaks for an origin */
    bool may_be_origin, is_origin, has_model;
} td_anomaly;

typedef struct td_anomalies {
    td_anomaly *items;
    size_t count, capacity;
    td_map sites; /* see td_site_recall */
} td_anomalies;

/* Groups anomalies that began in the same or in successive steps. */
void td_group_by_time(td_anomalies *found);
/* Orders grouped anomalies, and numbers their incidents from 1. */
void td_rank_incidents(td_anomalies *found, bool dates_exactly);

#endif
