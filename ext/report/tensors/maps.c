/* For each metric of a dump or monitor: layers by steps, ranks by steps, and the listed tensors. */
#include "ext/report/sections.h"

#include "ext/report/tensors/layers.h"
#include "ext/report/tensors/listing.h"
#include "sql/report/layer_map.sql.h"
#include "sql/report/rank_map.sql.h"

#include <stdlib.h>

enum {
    MOST_RANK_ROWS = 64,
    LEAST_COLUMNS = 2,
    MOST_COLUMNS = 250,
    MOST_CELLS = 32000, /* of all maps together, which bounds the size of the page */
};

/* Sizes on the page, at most. A page stays under 5 MB, with room for its script. */
enum { DATA_BYTES = 4800000, LISTING_BYTES = 1500000, METRIC_BYTES = 40000, CELL_BYTES = 70 };

typedef struct cell {
    bool is_used;
    td_extremes values, ratios;
    td_extremes totals; /* only in the map of ranks: of all tensors of one rank and step together */
} cell;

typedef struct maps {
    td_metric *metric;
    td_layers layers;
    cell *cells; /* row by row: the layers, and then the ranks */

    /* Of the moment that is being replayed. `rank_cell` is NULL until it has a reading. */
    cell *rank_cell;
    size_t column;
    double squares;
} maps;

static cell *cell_at(const maps *self, size_t row, size_t column) {
    cell *found = &self->cells[row * self->metric->steps.count + column];
    if (!found->is_used) *found = (cell){true, TD_NO_EXTREMES, TD_NO_EXTREMES, TD_NO_EXTREMES};
    return found;
}

static size_t cell_count(const maps *self) {
    return (self->layers.count + self->metric->ranks.count) * self->metric->steps.count;
}

static bool lay_out(maps *all, size_t count) {
    size_t rows = 1;
    for (maps *self = all; self < all + count; self++) {
        if (!td_layers_arrange(&self->layers, self->metric)) return false;
        if (!td_bins_settle(&self->metric->ranks, MOST_RANK_ROWS)) return false;
        rows += self->layers.count + self->metric->ranks.count;
    }
    size_t columns = MOST_CELLS / rows;
    if (columns > MOST_COLUMNS) columns = MOST_COLUMNS;
    if (columns < LEAST_COLUMNS) columns = LEAST_COLUMNS;
    for (maps *self = all; self < all + count; self++) {
        td_metric *metric = self->metric;
        if (metric->tensor_count == 0) continue;
        if (!td_bins_settle(&metric->steps, columns)) return false;
        self->cells = calloc(cell_count(self), sizeof *self->cells);
        if (!self->cells) return false;
    }
    return true;
}

static void add_reading(maps *self, const td_moment *moment, const td_reading *reading) {
    if (!self->rank_cell) {
        size_t row = self->layers.count + td_bins_find(&self->metric->ranks, moment->rank);
        self->column = td_bins_find(&self->metric->steps, moment->step);
        self->rank_cell = cell_at(self, row, self->column);
        self->squares = 0;
    }
    td_reading ratio = *reading;
    ratio.value /= reading->tensor->median;
    if (moment->step < reading->tensor->first_nonzero_step && ratio.value == 0) ratio.value = NAN;
    cell *layer_cell = cell_at(self, reading->tensor->row, self->column);
    td_extremes_add(&layer_cell->values, reading);
    td_extremes_add(&layer_cell->ratios, &ratio);
    td_extremes_add(&self->rank_cell->values, reading);
    td_extremes_add(&self->rank_cell->ratios, &ratio);
    if (reading->has_nan)
        self->squares = NAN;
    else if (isfinite(reading->value))
        self->squares += reading->value * reading->value;
    if (reading->tensor->curve) td_listing_add(reading, moment->rank, self->column);
}

static void end_moment(maps *self) {
    if (!self->rank_cell) return;
    td_extremes_add(&self->rank_cell->totals, &(td_reading){.value = sqrt(self->squares)});
    self->rank_cell = NULL;
}

static int replay_moment(td_spool_reader *reader, const td_moment *moment, maps *all) {
    for (size_t i = 0; i < moment->readings; i++) {
        const char *bytes = NULL;
        td_reading reading;
        int rc = td_spool_read(reader, sizeof reading, &bytes);
        if (rc != SQLITE_ROW) return rc;
        memcpy(&reading, bytes, sizeof reading);
        add_reading(&all[reading.tensor->metric->index], moment, &reading);
    }
    return SQLITE_OK;
}

static int replay(const td_survey *survey, maps *all) {
    td_spool_reader reader = td_spool_reader_of(&survey->readings, 0);
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < survey->moment_count; i++) {
        rc = replay_moment(&reader, &survey->moments[i], all);
        for (size_t metric = 0; metric < survey->metrics.count; metric++)
            end_moment(&all[metric]);
    }
    td_buffer_free(&reader.window);
    return rc;
}

static void write_bins(const td_bins *bins, const char *name, td_page_data *data) {
    td_page_open(data, name, '[');
    for (size_t i = 0; i < bins->count; i++) {
        td_page_open(data, NULL, '{');
        td_page_add_int(data, "first", bins->items[i].first);
        td_page_add_int(data, "last", bins->items[i].last);
        td_page_close(data, '}');
    }
    td_page_close(data, ']');
}

static void write_layers(const td_layers *layers, td_page_data *data) {
    td_page_open(data, "layers", '[');
    for (const td_layer_row *row = layers->rows; row < layers->rows + layers->count; row++) {
        td_page_open(data, NULL, '{');
        td_page_add_text(data, "first", td_group_name(row->first));
        td_page_add_text(data, "last", td_group_name(row->last));
        td_page_add_int(data, "groups", (int64_t)row->groups);
        td_page_add_int(data, "vpp_stage", row->first->vpp_stage);
        td_page_close(data, '}');
    }
    td_page_close(data, ']');
}

#define CELL_COLUMNS                                                                               \
    "\"row\",\"column\",\"with_nan\",\"with_inf\",\"ratio\",\"least_ratio\",\"peak\""

static void write_cells(const cell *cells, size_t rows, size_t columns, bool with_totals,
                        td_page_data *data) {
    for (size_t i = 0; i < rows * columns; i++) {
        const cell *each = &cells[i];
        if (!each->is_used) continue;
        td_page_begin_row(data);
        td_page_add_int(data, NULL, (int64_t)(i / columns));
        td_page_add_int(data, NULL, (int64_t)(i % columns));
        td_page_add_int(data, NULL, each->values.with_nan);
        td_page_add_int(data, NULL, each->values.with_inf);
        td_page_add_real(data, NULL, each->ratios.peak);
        td_page_add_real(data, NULL, each->ratios.least);
        td_page_add_real(data, NULL, each->values.peak);
        if (with_totals) {
            td_page_add_real(data, NULL, each->totals.peak);
            td_page_add_real(data, NULL, each->totals.least);
        }
        td_page_close(data, ']');
    }
    td_page_end_dataset(data);
}

static int write_metric(const maps *self, td_page_data *data) {
    const td_metric *metric = self->metric;
    size_t layers = self->layers.count, columns = metric->steps.count;
    td_page_set(data, "metric", "%Q", metric->name);
    td_page_set(data, "statistic", "%s", metric->statistic);

    td_page_open(data, NULL, '{');
    td_page_add_text(data, "name", metric->name);
    td_page_add_text(data, "statistic", metric->statistic);
    td_page_add_int(data, "tensor_count", (int64_t)metric->tensor_count);
    write_bins(&metric->steps, "steps", data);
    write_bins(&metric->ranks, "ranks", data);
    write_layers(&self->layers, data);
    td_page_begin_dataset(data, "by_layer", layer_map_sql, "[" CELL_COLUMNS "]");
    write_cells(self->cells, layers, columns, false, data);
    td_page_begin_dataset(data, "by_rank", rank_map_sql,
                          "[" CELL_COLUMNS ",\"total\",\"least_total\"]");
    write_cells(self->cells + layers * columns, metric->ranks.count, columns, true, data);
    td_listing_write(metric, data);
    int rc =
        td_report_loss(data, metric->steps.items[0].first, metric->steps.items[columns - 1].last);
    td_page_close(data, '}');
    return rc;
}

static size_t room_for_listing(const maps *all, size_t count, size_t taken) {
    for (const maps *self = all; self < all + count; self++)
        taken += METRIC_BYTES + cell_count(self) * CELL_BYTES;
    size_t room = taken < DATA_BYTES ? DATA_BYTES - taken : 0;
    return room < LISTING_BYTES ? room : LISTING_BYTES;
}

static int draw(td_survey *survey, maps *all, const td_findings *findings,
                const td_strings *patterns, td_page_data *data) {
    for (td_metric *each = td_map_first(&survey->metrics); each; each = td_map_next(each))
        all[each->index].metric = each;
    if (!lay_out(all, survey->metrics.count)) return SQLITE_NOMEM;
    size_t room = room_for_listing(all, survey->metrics.count, data->json.size);
    int rc = td_listing_choose(survey, findings, patterns, room, data);
    if (rc == SQLITE_OK) rc = replay(survey, all);

    td_page_open(data, "metrics", '[');
    for (size_t i = 0; rc == SQLITE_OK && i < survey->metrics.count; i++)
        if (all[i].cells) rc = write_metric(&all[i], data);
    td_page_close(data, ']');
    return rc;
}

int td_report_tensors(td_page_data *data, const td_scope *chosen, const td_findings *findings,
                      const td_strings *patterns) {
    td_survey survey = {0};
    int rc = td_survey_take(&survey, data->db, chosen);
    maps *all = calloc(survey.metrics.count + 1, sizeof *all);
    if (rc == SQLITE_OK) rc = all ? draw(&survey, all, findings, patterns, data) : SQLITE_NOMEM;
    for (size_t i = 0; all && i < survey.metrics.count; i++)
        free(all[i].cells);
    free(all);
    td_survey_free(&survey);
    return rc;
}
