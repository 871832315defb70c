// The inputs and outputs of one call, by their largest magnitude. Rows are of operator.sql.
import {brief, factsText} from "../base/words.js";
import {color, faultLegend, faultsIn, swatch} from "./colors.js";
import {nameMargin, Plot, Shapes} from "./plot.js";
import {logScale, positiveExtent} from "./scales.js";

const FINITE_SHARE = 0.8; // of the width; a NaN or an infinity fills it

export function operatorChart(width, tensors) {
    const rows = tensors.map(row => ({...row, with_nan: row.has_nan, with_inf: row.has_inf}));
    const names = rows.map(row => row.tensor);
    const [low, high] = positiveExtent(rows.map(row => row.magnitude));
    const plot = new Plot({width, height: rows.length * 24, left: nameMargin(names, width)});
    const finite = logScale(low / 100, high * 2, Math.max(2, Math.floor(plot.width / 110)));
    const scale = {...finite, share: value => FINITE_SHARE * finite.share(value)};
    plot.nameValues(scale, "largest");

    const shapes = new Shapes();
    const labels = rows.map((row, index) => {
        const fault = faultsIn([row]).at(-1);
        const {x, y} = plot.row(index, rows.length);
        const length = plot.width * (fault ? 1 : scale.share(row.magnitude ?? 0));
        shapes.box(fault?.color ?? color("blue"), {x, y: y + 4, width: length, height: 16});
        if (fault) return [x + length - 6, y + 12, "end", fault.label, "inverse"];
        return [x + length + 6, y + 12, "start", brief(row.magnitude, 3), "label"];
    });
    plot.add(shapes.draw("cells"));
    for (const label of labels) plot.text(...label);
    plot.nameRows(names);
    plot.onHover((_, y) => {
        const index = plot.rowAt(y, rows.length);
        const {tensor, dtype, shape, max, min} = rows[index];
        return {
            text: factsText({tensor, dtype, shape, max, min}),
            box: plot.row(index, rows.length),
        };
    });
    return {plot, legend: [swatch(color("blue"), "finite"), ...faultLegend(rows)]};
}
