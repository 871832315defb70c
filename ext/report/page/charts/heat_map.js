// Named rows against an axis. A cell has a `row` and a `column`, which count from 0.
import {svg} from "../base/dom.js";
import {brief} from "../base/words.js";
import {faultLegend, faultsIn, ramp, shade} from "./colors.js";
import {Plot, Shapes} from "./plot.js";
import {linearScale, logScale, positiveExtent} from "./scales.js";

const HEAT = ["var(--blue)", "var(--calm)", "var(--amber)", "var(--red)"];
const DEPTH = ["var(--calm)", "var(--blue)"];
export const SPIKE_RATIO = 10;

// A ratio has the same colours in every report, so that a healthy run looks calm. A cell shows its
// greatest ratio, unless another of its tensors fell further than any rose, and at least tenfold.
export function ratioColoring() {
    const scale = logScale(0.1, 100);
    const ratioOf = ({ratio, least_ratio}) =>
        least_ratio > 0 && least_ratio <= 1 / Math.max(ratio, SPIKE_RATIO) ? least_ratio : ratio;
    const paintOf = cell => (cell.ratio > 0 ? shade(HEAT, scale.share(ratioOf(cell))) : null);
    return {paintOf, key: ramp(HEAT, "0.1×", "100×")};
}

// The palest is at most 0.8 of the deepest, so that noise does not fill the range.
export function depthColoring(cells, member, unit = "") {
    const [low, high] = positiveExtent(cells.map(cell => cell[member]));
    const scale = (high > low * 100 ? logScale : linearScale)(Math.min(low, high * 0.8), high);
    const paintOf = cell =>
        cell[member] === null ? null : shade(DEPTH, scale.share(cell[member]));
    return {paintOf, key: ramp(DEPTH, brief(scale.low, 3), brief(scale.high, 3) + unit)};
}

// A cell has a stripe for each fault. Its value gets one too if it is a spike, or if there is room
// beside an infinity or a zero, since a mask or an idle expert puts one into every cell.
function paintCell(shapes, box, cell, paint) {
    const stripes = faultsIn([cell]).map(fault => fault.color);
    const hasRoom = stripes.length === 0 || (!cell.with_nan && box.height >= 10);
    if (paint && (hasRoom || cell.ratio >= SPIKE_RATIO)) stripes.unshift(paint);
    if (stripes.length === 0) stripes.push("var(--calm)");
    const height = box.height / stripes.length;
    for (const [i, stripe] of stripes.entries())
        shapes.box(stripe, {...box, height, y: box.y + i * height});
}

// `marked` is a {row, column} to point at, of which either may be -1. `open(cell)` follows a click.
export function heatMap({names, axis, cells, coloring, describe, marked, open, ...size}) {
    const plot = new Plot(size);
    const columns = axis.spans.map((_, column) => axis.edges(column).map(plot.x));
    const boxOf = ({row, column}) => {
        const [x, end] = columns[column];
        return {...plot.row(row, names.length), x, width: end - x};
    };
    const shapes = new Shapes();
    for (const cell of cells) {
        const box = boxOf(cell);
        const gap = Math.min(box.width, box.height) >= 9 ? 1 : 0;
        const tile = {...box, width: Math.max(box.width - gap, 1), height: box.height - gap};
        paintCell(shapes, tile, cell, coloring.paintOf(cell));
    }
    plot.add(shapes.draw("cells"));
    plot.markBreaks(axis);
    plot.nameRows(names, marked?.row);
    plot.nameAxis(axis);
    if (marked?.row >= 0 || marked?.column >= 0) {
        const across = marked.column >= 0 ? boxOf({...marked, row: 0}) : plot.row(0, 1);
        const down = marked.row >= 0 ? plot.row(marked.row, names.length) : plot.row(0, 1);
        const box = {
            x: across.x - 2,
            y: down.y - 2,
            width: across.width + 3,
            height: down.height + 3,
        };
        plot.add(svg("rect", {class: "place", rx: 2, ...box}));
    }
    plot.onHover((share, y) => {
        const [row, column] = [plot.rowAt(y, names.length), axis.nearest(share)];
        const cell = cells.find(each => each.row === row && each.column === column);
        return cell && {text: describe(cell), box: boxOf(cell), open: open && (() => open(cell))};
    });
    return {plot, legend: [coloring.key, ...faultLegend(cells)]};
}
