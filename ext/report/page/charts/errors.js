// Relative errors in order of execution, with 0 below their scale and infinity above it.
// Rows are of error_curve.sql.
import {clamp} from "../base/data.js";
import {factsText} from "../base/words.js";
import {swatch} from "./colors.js";
import {Plot, Shapes} from "./plot.js";
import {logScaleWithZero, positiveExtent} from "./scales.js";

const VERDICT_COLORS = {
    pass: "var(--teal)",
    warning: "var(--amber)",
    error: "var(--red)",
    unchecked: "var(--grey)",
};

// Checksums tell of differences that are too small for the statistics.
const isSmallError = row => row.verdict === "error" && row.error <= row.tolerance;

function errorScale(rows) {
    const [low, high] = positiveExtent(rows.flatMap(row => [row.error, row.tolerance]));
    const scale = logScaleWithZero(low / 3, high * 30);
    return {...scale, ticks: [...scale.ticks.filter(tick => tick <= high * 5), Infinity]};
}

function nameSteps(plot, rows) {
    let last = -Infinity;
    for (const [index, row] of rows.entries()) {
        const x = plot.x(index / rows.length);
        if (row.step === rows[index - 1]?.step || x < last + 70) continue;
        plot.path("grid", `M${x},0v${plot.height + 18}`);
        plot.text(x + 4, plot.height + 13, "start", `step ${row.step}`);
        last = x;
    }
}

export function errorChart(width, rows) {
    const plot = new Plot({width, height: 220, left: 52, top: 8});
    const scale = errorScale(rows);
    const xOf = index => plot.x((index + 0.5) / rows.length);
    const yOf = value => plot.y(scale.share(value ?? Infinity));
    plot.nameLevels(scale);
    nameSteps(plot, rows);
    const limits = rows.map((row, index) => `${xOf(index)},${yOf(row.tolerance)}`);
    plot.path("limit", `M${limits.join(" ")}`);

    const [dots, rings] = [new Shapes(), new Shapes()];
    const radius = rows.length > width / 6 ? 2.2 : 3.5;
    for (const [index, row] of rows.entries())
        (isSmallError(row) ? rings : dots).dot(
            VERDICT_COLORS[row.verdict],
            xOf(index),
            yOf(row.error),
            radius,
        );
    plot.add(dots.draw("dots"), rings.draw("rings", "stroke"));
    plot.onHover(share => {
        const index = clamp(Math.floor(share * rows.length), 0, rows.length - 1);
        return {
            text: factsText(rows[index]),
            box: {x: xOf(index), y: 0, width: 0.01, height: plot.height},
        };
    });

    const isUsed = ([verdict]) => rows.some(row => row.verdict === verdict && !isSmallError(row));
    const legend = Object.entries(VERDICT_COLORS)
        .filter(isUsed)
        .map(([verdict, paint]) => swatch(paint, verdict, "dot"));
    if (rows.some(isSmallError))
        legend.push(
            swatch(
                VERDICT_COLORS.error,
                "error within the tolerance: the checksums differ",
                "ring",
            ),
        );
    return {plot, legend: [...legend, swatch("var(--faint)", "tolerance", "dashed")]};
}
