// The charts of one metric of a dump or monitor. They share its axis of steps, and each takes a
// `place` to point at, with a `rank`, a `step` and a layer's `row`, any of which may be null.
import {groupBy, spanHas} from "../base/data.js";
import {factsText, spanText} from "../base/words.js";
import {Axis} from "../charts/axis.js";
import {color, seriesColor} from "../charts/colors.js";
import {depthColoring, heatMap, ratioColoring} from "../charts/heat_map.js";
import {lineChart} from "../charts/lines.js";
import {rowHeight} from "../charts/plot.js";

const MOST_RANK_LINES = 8;

const stageText = stage => (stage > 0 ? ` (stage ${stage})` : "");

// A call's direction is that of its metric, and would only take up room.
function layerLabel({first, groups, vpp_stage}) {
    return (
        first.replace(/\.(forward|backward)\b/, "") +
        stageText(vpp_stage) +
        (groups > 1 ? ` +${groups - 1}` : "")
    );
}

export function tensorLabel({name, vpp_stage, micro_step}) {
    return name + stageText(vpp_stage) + (micro_step > 0 ? ` (micro-batch ${micro_step})` : "");
}

// What a cell's row and column stand for.
export function cellPlace(metric, cell, by) {
    const step = spanText(metric.steps[cell.column]);
    if (by === "rank") return {rank: spanText(metric.ranks[cell.row]), step};
    const layer = metric.layers[cell.row];
    return {layer: layer.groups > 1 ? `${layer.first} to ${layer.last}` : layerLabel(layer), step};
}

// `by` is "layer" or "rank", and `view` is "ratio" or "value".
export function metricMap({metric, by, view, width, place, open}) {
    const cells = metric[`by_${by}`].rows;
    const isByRank = by === "rank";
    const names = isByRank
        ? metric.ranks.map(span => `rank ${spanText(span)}`)
        : metric.layers.map(layerLabel);
    const marked = {
        row: isByRank
            ? metric.ranks.findIndex(span => spanHas(span, place.rank))
            : (place.row ?? -1),
        column: metric.steps.findIndex(span => spanHas(span, place.step)),
    };
    const describe = cell =>
        factsText({
            ...cellPlace(metric, cell, by),
            greatest_ratio: cell.ratio,
            least_ratio: cell.least_ratio,
            [`greatest ${metric.statistic}`]: cell.peak,
            "with NaN": cell.with_nan || null,
            with_infinity: cell.with_inf || null,
        });
    const height = names.length * Math.max(rowHeight(names.length), isByRank ? 0 : 12);
    const coloring =
        view === "ratio" ? ratioColoring() : depthColoring(metric.by_layer.rows, "peak");
    const axis = new Axis(metric.steps);
    return heatMap({width, height, names, axis, cells, coloring, describe, marked, open});
}

// Few ranks have a colour each, which is the same in all charts of the metric.
function rankSeries(metric, span, points, place, index) {
    const isFew = metric.ranks.length <= MOST_RANK_LINES;
    const own = metric.ranks.findIndex(each => each.first === span.first);
    const paint = seriesColor(isFew ? own : index + 1);
    const isMarked = spanHas(span, place.rank);
    return {label: `rank ${spanText(span)}`, color: paint, points, isMarked};
}

function rangeOfCells(metric, cells) {
    return [...groupBy(cells, cell => cell.column)]
        .sort(([a], [b]) => a - b)
        .map(([column, all]) => {
            const finite = all.filter(cell => cell.total !== null);
            return {
                ...metric.steps[column],
                least: Math.min(...finite.map(cell => cell.least_total)),
                greatest: Math.max(...finite.map(cell => cell.total)),
                with_nan: Math.max(...all.map(cell => cell.with_nan)),
                with_inf: Math.max(...all.map(cell => cell.with_inf)),
            };
        });
}

// The root sum of squares of the finite tensors, for each rank or for all of them together.
export function totalChart({metric, width, place, marks, ...options}) {
    const pointOf = cell => ({
        ...metric.steps[cell.column],
        value: cell.total,
        least: cell.least_total,
        greatest: cell.total,
        with_nan: cell.with_nan,
        with_inf: cell.with_inf,
    });
    const cells = metric.by_rank.rows;
    const isFew = metric.ranks.length <= MOST_RANK_LINES;
    const hasLine = cell => isFew || spanHas(metric.ranks[cell.row], place.rank);
    const series = [...groupBy(cells.filter(hasLine), cell => cell.row)].map(([row, own]) =>
        rankSeries(metric, metric.ranks[row], own.map(pointOf), place, 0),
    );
    if (!isFew) {
        const points = rangeOfCells(
            metric,
            cells.filter(cell => !hasLine(cell)),
        );
        series.unshift({
            label: series.length > 0 ? "other ranks" : "all ranks",
            color: color("blue"),
            points,
        });
    }
    const axis = new Axis(metric.steps);
    return lineChart({width, axis, series, marks, height: 120, fromZero: true, ...options});
}

// A tensor's `lines` are described in ext/report/tensors/listing.c.
export function tensorChart({metric, tensor, width, place, marks, ...options}) {
    const pointOf = (value, column) => ({
        ...metric.steps[column],
        value: Number.isFinite(value) ? value : null,
        with_nan: Number(value === "NaN"),
        with_inf: Number(value === Infinity),
    });
    const isRecorded = ([, ...values]) => values.some(value => value !== null);
    const series = tensor.lines
        .filter(line => line[0] !== null && isRecorded(line))
        .map(([rank, ...values], index) =>
            rankSeries(metric, {first: rank, last: rank}, values.map(pointOf), place, index),
        );
    const [lows, highs] = tensor.lines.filter(([rank]) => rank === null).map(line => line.slice(1));
    if (highs?.some(value => value !== null)) {
        const rangeOf = ({value, ...point}, column) => ({
            ...point,
            least: lows[column],
            greatest: value,
        });
        series.unshift({
            label: "other ranks",
            color: color("blue"),
            points: highs.map(pointOf).map(rangeOf),
        });
    }
    const axis = new Axis(metric.steps);
    return lineChart({width, axis, series, marks, height: 150, fromZero: true, ...options});
}

export function tensorSql(metric, tensor) {
    return metric.tensors.sql.replace("{target_id}", tensor.target_id);
}
