// One step of each rank, from left to right. A slice is filled from below with its share of
// computing and of communication, and the rest is idle. Rows are of strips.sql and gaps.sql.
import {groupBy} from "../base/data.js";
import {brief, factsText} from "../base/words.js";
import {color, swatch} from "./colors.js";
import {LETTER_WIDTH, nameMargin, Plot, Shapes} from "./plot.js";
import {linearScale} from "./scales.js";

const STRIP_HEIGHT = 30;
const STRIP_GAP = 8; // below a strip, for the marks of its longest gaps

function paintSlice(shapes, box, slice) {
    let bottom = box.y + box.height;
    shapes.box(color(slice.rest), box);
    for (const part of ["computing", "communication"]) {
        const height = (box.height * slice[`${part}_ms`]) / slice.slice_ms;
        bottom -= height;
        if (height > 0) shapes.box(color(part), {...box, y: bottom, height});
    }
}

const hasWork = slice => slice.computing_ms + slice.communication_ms > 0;

// Tells of each slice what its `rest` is. Outside its own tasks, a device may work on another step.
// Slices without work have no rows if the profile has no event for the step itself.
function completeStrip(slices, hasKernels) {
    const known = new Map(slices.map(slice => [slice.slice, slice]));
    const [first, last] = [slices.find(hasWork), slices.findLast(hasWork)];
    return Array.from({length: slices.at(-1).slice + 1}, (_, slice) => {
        const empty = {...slices[0], slice, computing_ms: 0, communication_ms: 0};
        const outside = slice < first?.slice ? "before" : slice > last?.slice && "after";
        return {...(known.get(slice) ?? empty), rest: (hasKernels && outside) || "idle"};
    });
}

// Each is underlined, and has its cause written in it if there is room.
function drawGaps(plot, scale, gaps, row) {
    const lines = new Shapes();
    for (const {at_ms, idle_ms, cause} of gaps) {
        const [x, end] = [at_ms, at_ms + idle_ms].map(ms => plot.x(scale.share(ms)));
        const y = (row + 1) * STRIP_HEIGHT - 3;
        lines.box(color("red"), {x, y, width: Math.max(end - x, 2), height: 3});
        if (end - x > (cause.length + 1) * LETTER_WIDTH)
            plot.text((x + end) / 2, (row + 0.5) * STRIP_HEIGHT, "middle", cause, "name");
    }
    plot.add(lines.draw("cells"));
}

// `gaps` are those of the rank `examined`. `parts` has the `label` of each colour's `name`.
export function stripChart({width, slices, gaps, examined, parts, hasKernels}) {
    const strips = [...groupBy(slices, slice => slice.rank).values()].map(own =>
        completeStrip(own, hasKernels),
    );
    const names = strips.map(strip => `rank ${strip[0].rank}`);
    const marked = strips.findIndex(strip => strip[0].rank === examined);
    const count = Math.max(...strips.map(strip => strip.length));
    const plot = new Plot({
        width,
        height: strips.length * STRIP_HEIGHT,
        left: nameMargin(names, width),
        right: 16,
    });
    const scale = linearScale(
        0,
        count * slices[0].slice_ms,
        Math.max(2, Math.floor(plot.width / 80)),
    );
    const boxOf = (row, slice) => ({
        x: plot.x(slice / count),
        y: row * STRIP_HEIGHT + STRIP_GAP / 2,
        width: plot.width / count,
        height: STRIP_HEIGHT - STRIP_GAP,
    });
    plot.nameValues(scale, "ms");

    const shapes = new Shapes();
    for (const [row, strip] of strips.entries())
        for (const slice of strip) paintSlice(shapes, boxOf(row, slice.slice), slice);
    const shownGaps = marked < 0 ? [] : gaps.filter(gap => gap.at_ms + gap.idle_ms > 0);
    plot.add(shapes.draw("cells"));
    drawGaps(plot, scale, shownGaps, marked);
    plot.nameRows(names, marked);
    plot.onHover((share, y) => {
        const row = plot.rowAt(y, strips.length);
        const slice = strips[row][Math.floor(share * count)];
        if (!slice) return undefined;
        const [from, to] = [slice.slice, slice.slice + 1].map(edge => edge * slice.slice_ms);
        const gap =
            row === marked &&
            shownGaps.find(each => each.at_ms < to && each.at_ms + each.idle_ms > from);
        const percent = ms => `${Math.round((100 * ms) / slice.slice_ms)}%`;
        const text = factsText({
            rank: slice.rank,
            ms: `${brief(from)} to ${brief(to)}`,
            computing: percent(slice.computing_ms),
            communication: percent(slice.communication_ms),
            gap: gap ? `${brief(gap.idle_ms)} ms, ${gap.cause}` : null,
        });
        return {text, box: boxOf(row, slice.slice)};
    });

    const isUsed = ({name}) =>
        strips.flat().some(slice => slice.rest === name || slice[`${name}_ms`] > 0);
    const legend = parts.filter(isUsed).map(part => swatch(color(part.name), part.label));
    if (shownGaps.length > 0)
        legend.push(swatch(color("red"), `longest gaps of rank ${examined}`, "stroke"));
    return {plot, legend};
}
