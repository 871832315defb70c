// The tensors of dumps and monitors, one metric at a time: its maps, and any listed tensor's curve.
import {data, sum} from "../base/data.js";
import {fill, html} from "../base/dom.js";
import {figure, note, picture, section, sqlDetails} from "../base/figure.js";
import {choices, choose, chosen, chosenNumber, link, live} from "../base/state.js";
import {table} from "../base/table.js";
import {counted} from "../base/words.js";
import {Axis} from "../charts/axis.js";
import {SPIKE_RATIO} from "../charts/heat_map.js";
import {tensorsOf} from "./evidence.js";
import {lossAbove} from "./loss.js";
import {seriousFindings} from "./marks.js";
import {cellPlace, metricMap, tensorChart, tensorLabel, tensorSql, totalChart} from "./metric.js";

const MOST_LISTED_ROWS = 100;
const PLACE_KEYS = ["rank", "step", "tensor"];

const isAlarming = metric =>
    metric.by_rank.rows.some(cell => cell.with_nan > 0 || cell.ratio >= SPIKE_RATIO);
const ratioOf = tensor =>
    tensor.median && tensor.peak !== null ? tensor.peak / tensor.median : null;

// Until the reader chooses, the section shows the place of the first finding that names a tensor.
function firstPlace(metric) {
    const isWanted = named => !metric || named.metric === metric;
    const placesOf = finding => tensorsOf(finding).map(named => ({...finding, ...named}));
    return seriousFindings().flatMap(placesOf).find(isWanted);
}

// The earliest NaN comes first, and after all NaNs the tensor that rose most.
function byOddness(a, b) {
    const nanStep = ({tensor}) => (tensor.with_nan > 0 ? tensor.step : Number.MAX_VALUE);
    const rise = ({tensor}) =>
        tensor.with_nan > 0 ? 0 : Math.min(ratioOf(tensor) ?? 0, Number.MAX_VALUE);
    return nanStep(a) - nanStep(b) || rise(b) - rise(a);
}

const listed = metric => metric.tensors.rows.map(tensor => ({metric, tensor}));

// The `rank`, the `step` and the `tensor` to point at, with that tensor's `row`.
function chosenPlace(metric) {
    const hasChosen = PLACE_KEYS.some(key => chosen(key) !== null);
    const tensor = metric.tensors.rows.find(each => tensorLabel(each) === chosen("tensor"));
    const own = {rank: chosenNumber("rank"), step: chosenNumber("step"), tensor};
    const place = hasChosen ? own : (firstPlace(metric) ?? own);
    return {...place, row: place.tensor?.row};
}

// The cells as the reader sees them, with names in place of their row and column.
function namedCells(metric, by) {
    const {sql, columns, rows} = metric[`by_${by}`];
    const named = rows.map(cell => ({...cellPlace(metric, cell, by), ...cell}));
    return {sql, columns: [by, "step", ...columns.slice(2)], rows: named};
}

function mapsFigure(metric) {
    const marks = seriousFindings();
    // With a single step, each tensor is close to its own median, and the ratio says little.
    const options = metric.steps.length > 1 ? ["ratio", "value"] : ["value", "ratio"];
    const labelOf = view => (view === "value" ? metric.statistic : view);
    const openLayer = cell =>
        choose({search: metric.layers[cell.row].first, step: metric.steps[cell.column].first});
    const openRank = cell =>
        choose({rank: metric.ranks[cell.row].first, step: metric.steps[cell.column].first});
    const draw = (width, view) => {
        const common = {metric, width, view, marks, place: chosenPlace(metric)};
        const loss = lossAbove(metric, new Axis(metric.steps), width, marks);
        return [
            loss,
            metric.steps.length > 1 &&
                totalChart({
                    ...common,
                    label: "all tensors",
                    height: 80,
                    hasAxis: false,
                    hasPins: !loss,
                }),
            metricMap({...common, by: "layer", open: openLayer}),
            metricMap({...common, by: "rank", open: openRank}),
        ];
    };
    const maps = figure({
        id: "maps",
        title: `${metric.name} by layer and by rank`,
        caption:
            `The ratio is a tensor's ${metric.statistic} over ` +
            "its own median in the whole run, so that a " +
            "spike in a small tensor shows beside a large " +
            "one. A cell has the most extreme of its " +
            "tensors. The curve above is the root sum of squares of the finite ones. " +
            "Click a layer to list its tensors.",
        dataset: namedCells(metric, "layer"),
        views: {key: "view", options, labelOf},
        keys: PLACE_KEYS,
        draw,
    });
    maps.append(sqlDetails(metric.by_rank.sql, "SQL of the ranks"));
    return maps;
}

function curveOf(metric) {
    const tensor = chosenPlace(metric).tensor ?? listed(metric).sort(byOddness)[0]?.tensor;
    if (!tensor) return note("No tensor of this metric is listed.");
    const title = `${metric.statistic} of ${metric.name}: ${tensorLabel(tensor)}`;
    const draw = width =>
        tensorChart({metric, tensor, width, place: chosenPlace(metric), marks: seriousFindings()});
    return [
        html("h4", {}, title),
        picture({title, draw, keys: PLACE_KEYS}),
        sqlDetails(tensorSql(metric, tensor)),
    ];
}

// Each word must be in the tensor's name, its layer or its metric.
function searchResults(words) {
    const textOf = ({metric, tensor}) =>
        `${tensorLabel(tensor)} ${metric.layers[tensor.row].first} ${metric.name}`;
    const isFound = entry => words.every(word => textOf(entry).toLowerCase().includes(word));
    return data.metrics.flatMap(listed).filter(isFound);
}

function tensorTable(entries) {
    const rowOf = ({metric, tensor}) => ({
        ...tensor,
        tensor: link(
            {
                metric: metric.name,
                tensor: tensorLabel(tensor),
                rank: tensor.rank,
                step: tensor.step,
            },
            tensorLabel(tensor),
        ),
        metric: metric.name,
        ratio: ratioOf(tensor),
    });
    const columns = [
        "tensor",
        "metric",
        "median",
        "least",
        "peak",
        "ratio",
        "rank",
        "step",
        "with_nan",
        "with_inf",
    ];
    const rows = entries.sort(byOddness).slice(0, MOST_LISTED_ROWS).map(rowOf);
    if (rows.length === 0) return note("No listed tensor has such a name.");
    return table({columns, rows, is_cut: entries.length > rows.length});
}

function listingCaption() {
    const count = sum(data.metrics.map(metric => metric.tensor_count));
    const shown = sum(data.metrics.map(metric => metric.tensors.rows.length));
    const leftOut =
        data.tensors_left_out > 0 && ` ${data.tensors_left_out} that it chose did not fit.`;
    const which =
        `The page lists ${shown} of ${counted(count, "tensor")}, the ` +
        "oddest of each metric; --tensors PATTERN chooses others.";
    return [
        shown < count ? which : `The page lists all ${counted(count, "tensor")}.`,
        leftOut,
        " The rank and step are those of the first NaN, or else of the peak.",
    ];
}

function listingFigure(currentMetric) {
    const search = html("input", {
        type: "search",
        placeholder: "Search all listed tensors",
        "aria-label": "Search tensors",
    });
    search.addEventListener("input", () => choose({search: search.value || null}));
    live(
        search,
        () => chosen("search"),
        () => Object.assign(search, {value: chosen("search") ?? ""}),
    );
    const words = () => (chosen("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const results = () => (words().length > 0 ? searchResults(words()) : listed(currentMetric()));
    return html(
        "figure",
        {id: "tensor", class: "card"},
        html("figcaption", {}, html("h3", {}, "One tensor"), note(listingCaption())),
        live(
            html("div", {}),
            () => [currentMetric().name, chosenPlace(currentMetric()).tensor?.target_id],
            box => fill(box, curveOf(currentMetric())),
        ),
        search,
        live(
            html("div", {}),
            () => (words().length > 0 ? words() : currentMetric().name),
            box => fill(box, tensorTable(results())),
        ),
    );
}

export function tensorsSection() {
    if (data.metrics.length === 0) return null;
    const fallback = firstPlace()?.metric ?? data.metrics.find(isAlarming) ?? data.metrics[0];
    const named = name => data.metrics.find(metric => metric.name === name);
    const currentMetric = () => named(chosen("metric")) ?? fallback;
    const tabs = choices({
        key: "metric",
        options: data.metrics.map(metric => metric.name),
        labelOf: name => html("span", isAlarming(named(name)) ? {class: "alarming"} : {}, name),
        current: () => currentMetric().name,
    });
    const maps = live(
        html("div", {}),
        () => currentMetric().name,
        box => fill(box, mapsFigure(currentMetric())),
    );
    return section(
        "tensors",
        "Tensors",
        html("div", {class: "tabs"}, tabs),
        maps,
        listingFigure(currentMetric),
    );
}
