// Curves against steps. A series has a `label`, a `color` and `points`, and may be
// `isMarked` or `isGolden`. A point is a span of steps with a `value`, a range from `least` to
// `greatest` or both, and maybe `with_nan` or `with_inf`.
import {leastBy, spanHas} from "../base/data.js";
import {svg} from "../base/dom.js";
import {brief, factsText, spanText} from "../base/words.js";
import {color, faultLegend, faultsIn, swatch} from "./colors.js";
import {Plot, Shapes} from "./plot.js";
import {scaleOf} from "./scales.js";

const MARK_RADIUS = 8;
const FAULT_SIZE = 6;
const FEW_POINTS = 40;

// The stretches of points that are joined: those that have the member, within one segment.
function stretchesOf(points, axis, member) {
    const stretches = [];
    let previous = null;
    for (const point of points) {
        const segment = Number.isFinite(point[member]) ? axis.segmentOf(point.first) : null;
        if (segment && segment !== previous) stretches.push([]);
        if (segment) stretches.at(-1).push(point);
        previous = segment;
    }
    return stretches;
}

function drawSeries(plot, axis, scale, {color: paint, points, isMarked}) {
    const xOf = point => plot.x(axis.middle(point));
    const at = member => point => `${xOf(point)},${plot.y(scale.share(point[member]))}`;
    const ranged = points.some(point => point.greatest > point.least) ? points : [];
    for (const stretch of stretchesOf(ranged, axis, "greatest")) {
        const d =
            `M${stretch.map(at("greatest")).join(" ")} ` +
            `${stretch.map(at("least")).reverse().join(" ")}z`;
        plot.add(svg("path", {class: "band", d, style: `fill: ${paint}; stroke: ${paint}`}));
    }
    const stretches = stretchesOf(points, axis, "value");
    const kind = isMarked ? "line marked" : "line";
    const d = stretches.map(stretch => `M${stretch.map(at("value")).join(" ")}`).join("");
    plot.add(svg("path", {class: kind, d, style: `stroke: ${paint}`}));

    const dots = new Shapes();
    const dotted = stretches.filter(stretch => points.length <= FEW_POINTS || stretch.length === 1);
    for (const point of dotted.flat())
        dots.dot(paint, xOf(point), plot.y(scale.share(point.value)), 2.5);
    plot.add(dots.draw("dots"));
}

// What has no place on the scale is a bar above it, and a NaN also shades its steps. The golden
// run's bars lie below in its own colour, not to be taken for this run's. Gives their legend.
function drawFaults(plot, axis, series) {
    const pointsOf = isGolden =>
        series.filter(each => Boolean(each.isGolden) === isGolden).flatMap(each => each.points);
    const own = pointsOf(false);
    const golden = pointsOf(true).filter(point => faultsIn([point]).length > 0);
    const [bars, shades] = [new Shapes(), new Shapes()];
    const width = Math.max(FAULT_SIZE, (plot.width / axis.spans.length) * 0.9);
    const xOf = point => plot.x(axis.middle(point)) - width / 2;
    const bottom = plot.height - FAULT_SIZE;
    for (const point of golden)
        bars.box(color("golden"), {x: xOf(point), y: bottom, width, height: FAULT_SIZE});
    for (const point of own) {
        const x = xOf(point);
        for (const [i, fault] of faultsIn([point]).entries())
            bars.box(fault.color, {x, y: i * FAULT_SIZE, width, height: FAULT_SIZE});
        if (point.with_nan > 0) shades.box(color("nan"), {x, y: 0, width, height: plot.height});
    }
    plot.add(shades.draw("shades"), bars.draw("cells"));
    const ofGolden = golden.length > 0 ? [swatch(color("golden"), "golden run is not finite")] : [];
    return [...faultLegend(own), ...ofGolden];
}

// A mark has a `step`, a `severity`, and maybe the `number` of its finding and a `title`.
function drawMarks(plot, axis, marks, withNumbers) {
    const taken = [];
    for (const {step, severity, number} of marks) {
        const x = plot.x(axis.share(step));
        plot.path(`mark ${severity}`, `M${x},0v${plot.height}`);
        if (!withNumbers || !number || taken.some(other => Math.abs(other - x) < 2 * MARK_RADIUS))
            continue;
        taken.push(x);
        const y = -MARK_RADIUS;
        const parts = [svg("circle", {cx: x, cy: y, r: MARK_RADIUS}), svg("text", {x, y}, number)];
        plot.add(svg("g", {class: `pin ${severity}`}, parts));
    }
}

function pointText(point) {
    const range =
        point.greatest > point.least ? `${brief(point.least)} to ${brief(point.greatest)}` : "";
    const value = brief(point.value ?? (range ? null : point.greatest) ?? null, 5);
    const faults = faultsIn([point]).map(fault => fault.label);
    return [value && range ? `${value} (${range})` : value || range, ...faults]
        .filter(Boolean)
        .join(", ");
}

function hoverLines(plot, axis, series, marks) {
    const points = series.flatMap(each => each.points);
    plot.onHover(share => {
        const nearest = leastBy(points, point => Math.abs(axis.middle(point) - share));
        if (!nearest) return undefined;
        const overlaps = point => point.first <= nearest.last && point.last >= nearest.first;
        const facts = {[axis.title]: spanText(nearest)};
        for (const {label, points} of series)
            facts[label] = points.filter(overlaps).map(pointText)[0];
        const mark = marks.find(each => each.number && spanHas(nearest, each.step));
        if (mark) facts[`finding ${mark.number}`] = mark.title;
        const box = {x: plot.x(axis.middle(nearest)), y: 0, width: 0.01, height: plot.height};
        return {text: factsText(facts), box};
    });
}

// `label` names the plot from within, where several are stacked. Only the last of those `hasAxis`.
export function lineChart({width, height, axis, series, marks = [], label, ...options}) {
    const {hasAxis = true, hasPins = true, hasLegend = true} = options;
    const isOnAxis = point => axis.middle(point) !== undefined;
    const shown = series.map(each => ({...each, points: each.points.filter(isOnAxis)}));
    const points = shown.flatMap(each => each.points);
    const placed = marks.filter(mark => mark.step !== null && axis.share(mark.step) !== undefined);
    const withPins = hasPins && placed.some(mark => mark.number);
    const values = points.flatMap(point => [point.value, point.least, point.greatest]);
    const scale = scaleOf(values, {...options, mostTicks: height > 100 ? 7 : 4});

    const plot = new Plot({width, height, hasAxis, top: withPins ? 2 * MARK_RADIUS + 2 : 6});
    if (values.some(Number.isFinite)) plot.nameLevels(scale);
    plot.markBreaks(axis);
    if (hasAxis) plot.nameAxis(axis);
    drawMarks(plot, axis, placed, withPins);
    for (const each of [...shown].sort((a, b) => !!a.isMarked - !!b.isMarked))
        drawSeries(plot, axis, scale, each);
    const faults = drawFaults(plot, axis, shown);
    if (label) plot.nameSelf(label);
    hoverLines(plot, axis, shown, placed);

    const shapeOf = each => (each.points.some(point => "value" in point) ? "stroke" : "band");
    const entries = hasLegend
        ? shown.map(each => swatch(each.color, each.label, shapeOf(each)))
        : [];
    return {plot, legend: [...entries, ...faults]};
}
