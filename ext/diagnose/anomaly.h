/* The search behind trend_spikes, trend_drift and trend_rank_outliers. A detector judges each
 * series; the anomalies are then gathered into incidents, each led by its likeliest origin. */
#ifndef TD_ANOMALY_H
#define TD_ANOMALY_H
#include "ext/diagnose/incident.h"

/* The criteria, unless an option gives others. */
enum { TD_ANOMALY_WINDOW = 32, TD_ANOMALY_THRESHOLD = 6, TD_ANOMALY_RATIO = 2 };

typedef struct td_criteria {
    td_selection of;
    const char *rule;
    int64_t window;
    double threshold; /* the least score; NAN until it is set */
    double ratio;     /* the least factor between a value and its baseline */
} td_criteria;

typedef struct td_anomaly_search td_anomaly_search;

typedef struct td_detector {
    const char *rule;
    td_axis axis;
    bool is_robust;     /* else it is msprobe's, sees NaN and infinity, and scores by the ratio */
    bool ignores_noise; /* its spreads are not those of the metric's own values */
    /* Refuses criteria that it cannot work with. May be NULL. */
    int (*check)(const td_criteria *criteria, td_error *err);
    int (*judge)(td_anomaly_search *search, const td_series *series);
    /* At the end of each line: judges and frees what it has kept, given the result so far. May be
     * NULL. */
    int (*finish)(td_anomaly_search *search, int rc);
    /* Numbers the incidents, in any order. It may reorder the anomalies. */
    void (*group)(td_anomalies *found);
    bool dates_exactly; /* an earlier step speaks for an origin */
} td_detector;

/* It starts out zeroed, but for the first three members. */
struct td_anomaly_search {
    const td_detector *detector;
    const td_criteria *criteria;
    td_anomalies *found;
    td_order sample; /* for a detector to use */
    td_map kept;     /* likewise, for one that has `finish` */
    bool is_full;    /* it had to drop anomalies, */
    double weakest;  /* and those of this strength or less no longer fit */
    size_t seen;     /* for the owner: so many anomalies have kept their order since it set this */
};

extern const td_detector td_spike_detector, td_lone_detector, td_turbulence_detector,
    td_nan_detector, td_drift_detector, td_outlier_detector;

/* For robust detectors: whether `value` is as far from `usual` as the criteria demand. */
bool td_stands_out(const td_criteria *criteria, double value, td_baseline usual);

/* For detectors: proposes that `value`, at a point of `series`, is far from `usual`. */
int td_propose(td_anomaly_search *search, const td_series *series, size_t point, double value,
               td_baseline usual);

/* A search reads with this, beside td_noise_reader. Its end, which is given the result so far, puts
 * the likeliest origin first. */
td_series_reader td_anomaly_reader(td_anomaly_search *search);
int td_end_search(td_db *db, td_anomaly_search *search, const td_map *noises, int rc);

/* A search by itself. It fills `found`. Free that whatever the result. */
int td_find_anomalies(td_db *db, const td_detector *detector, const td_criteria *criteria,
                      td_anomalies *found);
void td_anomalies_free(td_anomalies *found);

/* The columns that trend_spikes, trend_drift, trend_rank_outliers and trend_screening begin with.
 */
enum { TD_ANOMALY_COLUMNS = 17 };
void td_anomaly_column(const td_anomaly *row, size_t number, sqlite3_context *context, int index);

#endif
