/* The search behind trend_spikes, trend_drift and trend_rank_outliers. A detector judges each
 * series; the anomalies are then gathered into incidents, each led by its likeliest origin. */
#ifndef TD_ANOMALY_H
#define TD_ANOMALY_H
#include "ext/diagnose/baseline.h"

typedef struct td_criteria {
    td_selection of;
    const char *rule;
    int64_t window;
    double threshold; /* the least score; NAN until it is set */
    double ratio;     /* the least factor between a value and its baseline */
} td_criteria;

typedef struct td_anomaly {
    td_row_key key;
    int64_t previous_step; /* of its series */
    double value;
    td_baseline usual;
    double score;
    double strength; /* the size of its log ratio */
    td_site site;
    int64_t incident;
    double peak;  /* the greatest strength in its incident */
    int64_t date; /* its step, where that speaks for an origin */
    bool may_be_origin, is_origin;
} td_anomaly;

typedef struct td_anomalies {
    td_anomaly *items;
    size_t count, capacity;
    td_arena texts;
} td_anomalies;

typedef struct td_anomaly_search td_anomaly_search;

typedef struct td_detector {
    const char *rule;
    td_axis axis;
    bool is_robust; /* else it is msprobe's, sees NaN and infinity, and scores by the ratio */
    /* Refuses criteria that it cannot work with. May be NULL. */
    int (*check)(const td_criteria *criteria, td_error *err);
    int (*judge)(td_anomaly_search *search, const td_series *series);
    /* Numbers the incidents, in any order. It may reorder the anomalies. */
    void (*group)(td_anomalies *found);
    bool dates_exactly; /* an earlier step speaks for an origin */
} td_detector;

struct td_anomaly_search {
    const td_detector *detector;
    const td_criteria *criteria;
    td_anomalies *found;
    td_sample sample; /* for a detector to use */
    td_map noises;    /* by metric */
    double weakest;   /* anomalies of this strength or less no longer fit */
};

extern const td_detector td_spike_detector, td_turbulence_detector, td_nan_detector,
    td_drift_detector, td_outlier_detector;

/* For robust detectors: whether `value` is as far from `usual` as the criteria demand. */
bool td_stands_out(const td_criteria *criteria, double value, td_baseline usual);

/* For detectors: proposes that `value`, at a point of `series`, is far from `usual`. */
int td_propose(td_anomaly_search *search, const td_series *series, size_t point, double value,
               td_baseline usual);

/* Fills `found`, likeliest origin first. Free it whatever the result. */
int td_find_anomalies(td_db *db, const td_detector *detector, const td_criteria *criteria,
                      td_anomalies *found);
void td_anomalies_free(td_anomalies *found);

/* Groups anomalies that began in the same or in successive steps. */
void td_group_by_time(td_anomalies *found);
/* Orders grouped anomalies, and numbers their incidents from 1. */
void td_rank_incidents(td_anomalies *found, bool dates_exactly);

#endif
