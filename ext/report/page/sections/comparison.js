// The run against a golden one.
import {data} from "../base/data.js";
import {html} from "../base/dom.js";
import {figure, figureIfAny, note, section} from "../base/figure.js";
import {table} from "../base/table.js";
import {counted, placeText} from "../base/words.js";
import {Axis} from "../charts/axis.js";
import {color} from "../charts/colors.js";
import {errorChart} from "../charts/errors.js";
import {lineChart} from "../charts/lines.js";
import {goldenSeries} from "./loss.js";
import {partingMark} from "./marks.js";
import {dumpSummary} from "./verdict.js";

function divergenceFigure(dataset) {
    const [first, ...others] = dataset.rows;
    if (!first) return null;
    const fact = name => first[name] && [html("dt", {}, name), html("dd", {}, first[name])];
    const content = [
        html("dl", {}, ["op", "cause", "reason", "module", "source"].map(fact)),
        others.length > 0 && [
            html("h4", {}, "On the other ranks"),
            table({columns: ["rank", "step", "op", "cause"], rows: others}),
        ],
    ];
    return figure({
        id: "divergence",
        title: `First divergence: ${placeText(first)}`,
        dataset,
        content,
    });
}

function unpairedCalls(label, {calls, first_calls}) {
    const more = calls > first_calls.length ? ", …" : "";
    return (
        calls > 0 && note(`${label} ${counted(calls, "call")}: ${first_calls.join(", ")}${more}`)
    );
}

function dumpFigures({divergences, errors, summary, coverage}) {
    const {mode, pairing, extra, missing, setup} = dumpSummary();
    const setupColumns = ["kind", "target", "golden", "name", "count"];
    return [
        divergenceFigure(divergences),
        figureIfAny({
            id: "errors",
            title: "Error against execution order",
            caption:
                "The relative error of each result. A point is the worst of " +
                "all ranks, and of neighbouring tensors if there are over 500.",
            dataset: errors,
            draw: width => errorChart(width, errors.rows),
        }),
        figureIfAny({
            id: "setup",
            title: "How the set-up differs",
            dataset: {sql: summary.sql, columns: setupColumns, rows: setup},
        }),
        figure({
            id: "dump-coverage",
            title: "What was compared of the dumps",
            caption:
                `In ${mode} mode, with ${pairing} pairing. An ` +
                "item is a tensor, or another argument or result.",
            dataset: coverage,
            content: [
                table(coverage),
                unpairedCalls("Only this run made", extra),
                unpairedCalls("Only the golden run made", missing),
            ],
        }),
    ];
}

function partingChart(width, rows, partings) {
    const pointOf = row => ({
        ...row,
        first: row.step,
        last: row.step,
        value: Number.isFinite(row.value) ? row.value : null,
    });
    const points = rows.map(pointOf);
    const series = [
        goldenSeries(points.filter(point => point.is_golden)),
        {label: "this run", color: color("blue"), points: points.filter(point => !point.is_golden)},
    ];
    const marks = partings
        .filter(row => row.metric !== "curve")
        .slice(0, 1)
        .map(partingMark);
    return lineChart({
        width,
        height: 150,
        axis: new Axis(points),
        series,
        marks,
        fromZero: true,
    });
}

function seriesFigures({partings, first, coverage, unpaired}) {
    const [row] = first.rows;
    return [
        figureIfAny({
            id: "first-parting",
            title: "The first tensor that parts",
            caption: row && `${row.metric} of ${row.target}, on rank ${row.rank}`,
            dataset: first,
            draw: width => partingChart(width, first.rows, partings.rows),
        }),
        figureIfAny({
            id: "partings",
            title: "Series that part",
            caption: "The earliest come first, up to 100.",
            dataset: partings,
        }),
        figure({
            id: "series-coverage",
            title: "What was compared of the curves and monitors",
            caption: "These count records, each of which is one metric of one rank and step.",
            dataset: coverage,
        }),
        figureIfAny({
            id: "unpaired",
            title: "Series that only one run has",
            caption: "Up to 100.",
            dataset: {...unpaired, columns: ["metric", "target", "only_in"]},
        }),
    ];
}

export function comparisonSection() {
    if (!data.comparison) return null;
    const {dumps, series, profiles, path, schema} = data.comparison;
    return section(
        "comparison",
        "Against the golden run",
        note("The golden run is ", html("code", {}, path || schema), "."),
        dumps?.summary && dumpFigures(dumps),
        series?.partings && seriesFigures(series),
        profiles?.changes &&
            figureIfAny({
                id: "profile-changes",
                title: "Where the time changed",
                caption: "In the mean step of one rank.",
                dataset: profiles.changes,
            }),
    );
}
