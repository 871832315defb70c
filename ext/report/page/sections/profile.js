// The profiles, over all steps.
import {data, distinct, groupBy, spanHas, sum} from "../base/data.js";
import {figureIfAny, section} from "../base/figure.js";
import {chosenNumber} from "../base/state.js";
import {brief, factsText, spanText} from "../base/words.js";
import {Axis} from "../charts/axis.js";
import {barChart} from "../charts/bars.js";
import {color, ramp, shade} from "../charts/colors.js";
import {depthColoring, heatMap} from "../charts/heat_map.js";
import {lineChart} from "../charts/lines.js";
import {nameMargin, rowHeight} from "../charts/plot.js";
import {linearScale} from "../charts/scales.js";
import {idleLabel, stepTimeChart} from "./step_time.js";

// The queries number their bins by rank and by step. This numbers them from 0, and finds what
// each column spans.
function gridOf(rows, title) {
    const binsOf = member => [...groupBy(rows, row => row[member])].sort(([a], [b]) => a - b);
    const spanOf = (all, first, last) => ({
        first: Math.min(...all.map(row => row[first])),
        last: Math.max(...all.map(row => row[last])),
    });
    const [down, across] = [binsOf("row"), binsOf("column")];
    const indexIn = (bins, bin) => bins.findIndex(([each]) => each === bin);
    return {
        cells: rows.map(row => ({
            ...row,
            row: indexIn(down, row.row),
            column: indexIn(across, row.column),
        })),
        axis: new Axis(
            across.map(([, all]) => spanOf(all, "first", "last")),
            title,
        ),
        ranks: down.map(([, all]) => spanOf(all, "first_rank", "last_rank")),
    };
}

function rankMap({width, rows, title, column, unit, members}) {
    const {cells, axis, ranks} = gridOf(rows, title);
    const names = ranks.map(span => `rank ${spanText(span)}`);
    const describe = cell =>
        factsText({
            rank: spanText(ranks[cell.row]),
            [title]: spanText(cell),
            ...Object.fromEntries(members.map(member => [member, cell[member]])),
        });
    const indexOf = (spans, key) => spans.findIndex(span => spanHas(span, chosenNumber(key)));
    const marked =
        title === "step"
            ? {row: indexOf(ranks, "rank"), column: indexOf(axis.spans, "step")}
            : undefined;
    const size = {
        width,
        height: names.length * rowHeight(names.length),
        left: nameMargin(names, width),
    };
    return heatMap({
        ...size,
        names,
        axis,
        cells,
        describe,
        marked,
        coloring: depthColoring(cells, column, unit),
    });
}

function timeMapFigure(dataset) {
    const members = ["communication_ms", "computing_ms", "idle_ms"];
    const parts = members
        .filter(member => dataset.rows.some(row => row[member] > 0))
        .map(member => member.slice(0, -3));
    return figureIfAny({
        id: "time-map",
        title: "Time by rank and step",
        caption:
            "The rank that waits least is the one that the others wait for. Where ranks share " +
            "a cell, it has that rank's communication, and the longest of the other times.",
        dataset,
        isHalf: true,
        keys: ["rank", "step"],
        views: {
            key: "time",
            options: parts.length > 0 ? parts : ["idle"],
            labelOf: part => (part === "idle" ? idleLabel() : part),
        },
        draw: (width, part) =>
            rankMap({
                width,
                rows: dataset.rows,
                title: "step",
                column: `${part}_ms`,
                unit: " ms",
                members,
            }),
    });
}

function kernelsByRank(width, rows) {
    const stops = [color("calm"), color("amber"), color("red")];
    const scale = linearScale(1, 1.5);
    const coloring = {
        paintOf: cell => shade(stops, scale.share(cell.ratio ?? 1)),
        key: ramp(stops, "usual", "1.5× as long"),
    };
    const {cells, axis} = gridOf(rows, "rank");
    const names = rows.filter(row => row.name !== null).map(row => row.name);
    const describe = cell =>
        factsText({
            kernel: names[cell.row],
            rank: spanText(cell),
            ms_in_a_step: cell.mean_ms,
            ratio: cell.ratio,
        });
    return heatMap({
        width,
        height: names.length * 16,
        left: nameMargin(names, width),
        names,
        axis,
        cells,
        coloring,
        describe,
    });
}

function simpleBars({rows, names, column, unit, paint}) {
    return width =>
        barChart({
            width,
            rows,
            names,
            unit,
            parts: [{column, color: color(paint)}],
            describe: factsText,
        });
}

function topFigure(id, title, caption, dataset, paint) {
    const {rows} = dataset;
    const draw = simpleBars({
        rows,
        names: rows.map(row => row.name),
        column: "total_ms",
        unit: "ms",
        paint,
    });
    return figureIfAny({id, title, caption, dataset, isHalf: true, draw});
}

function memoryFigures({memory, memory_peak}) {
    const blocks = memory_peak.rows;
    const series = [{label: "megabytes", color: color("blue"), points: memory.rows}];
    const names = blocks.map(row => (row.module ? `${row.op} in ${row.module}` : row.op));
    return [
        figureIfAny({
            id: "memory-peak",
            title: "Memory at the peak",
            caption:
                `What held the ${brief(sum(blocks.map(row => row.megabytes)))} ` +
                `MB of rank ${blocks[0]?.rank}, which had the most.`,
            dataset: memory_peak,
            isHalf: true,
            draw: simpleBars({rows: blocks, names, column: "megabytes", unit: "MB", paint: "teal"}),
        }),
        memory.rows.length > 1 &&
            figureIfAny({
                id: "memory",
                title: "Memory by step",
                caption:
                    "The most that was allocated, in MB: the median rank, within the band of all.",
                dataset: memory,
                isHalf: true,
                draw: width =>
                    lineChart({
                        width,
                        height: 170,
                        axis: new Axis(memory.rows),
                        series,
                        fromZero: true,
                        hasLegend: false,
                    }),
            }),
    ];
}

export function profileSection() {
    if (!data.profile) return null;
    const {step_time, time_map, kernels_by_rank, links, plan} = data.profile;
    return section(
        "profile",
        "Time",
        figureIfAny({
            id: "step-time",
            title: "Where a step's time goes",
            caption:
                "The mean step of each rank. Here and below, communication " +
                "counts only where no kernel runs beside it.",
            dataset: step_time,
            isHalf: true,
            draw: width => stepTimeChart(width, step_time.rows, plan.rows[0].rank),
        }),
        timeMapFigure(time_map),
        topFigure(
            "kernels",
            "Top kernels",
            "Over all ranks and steps that are shown.",
            data.profile.kernel_time,
            "computing",
        ),
        distinct(kernels_by_rank.rows.map(row => row.column)).length > 1 &&
            figureIfAny({
                id: "kernels-by-rank",
                title: "Kernels by rank",
                caption: "Each kernel's time in a step, against that of the median rank.",
                dataset: kernels_by_rank,
                isHalf: true,
                draw: width => kernelsByRank(width, kernels_by_rank.rows),
            }),
        topFigure(
            "operators",
            "Top operators on the host",
            "Each with the operators that it calls.",
            data.profile.op_time,
            "blue",
        ),
        memoryFigures(data.profile),
        topFigure(
            "collectives",
            "Top collectives",
            "Waiting included.",
            data.profile.comm_time,
            "communication",
        ),
        figureIfAny({
            id: "links",
            title: "Communication matrix",
            caption: "What each rank sent to each other. A cell has the rate of its slowest link.",
            dataset: links,
            isHalf: true,
            views: {
                key: "link",
                options: ["megabytes", "gb_per_s"],
                labelOf: column => (column === "megabytes" ? "MB" : "GB/s"),
            },
            draw: (width, column) =>
                rankMap({
                    width,
                    rows: links.rows,
                    title: "to rank",
                    column,
                    members: ["megabytes", "gb_per_s"],
                }),
        }),
    );
}
