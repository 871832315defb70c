// A bar for each row, stacked from `parts`, each of which has a `column`, a `color` and a `label`.
import {sum} from "../base/data.js";
import {swatch} from "./colors.js";
import {nameMargin, Plot, rowHeight, Shapes} from "./plot.js";
import {linearScale, positiveExtent} from "./scales.js";

export function barChart({width, rows, names, parts, unit, describe, marked}) {
    const [, longest] = positiveExtent(rows.map(row => sum(parts.map(part => row[part.column]))));
    const height = rows.length * Math.max(rowHeight(rows.length), rows.length > 20 ? 0 : 16);
    const plot = new Plot({width, height, left: nameMargin(names, width), right: 16});
    const scale = linearScale(0, longest, Math.max(2, Math.floor(plot.width / 80)));
    plot.nameValues(scale, unit);

    const shapes = new Shapes();
    for (const [index, row] of rows.entries()) {
        const line = plot.row(index, rows.length);
        const box = {x: line.x, y: line.y + line.height * 0.15, height: line.height * 0.7};
        for (const part of parts) {
            box.width = plot.width * scale.share(row[part.column] ?? 0);
            shapes.box(part.color, box);
            box.x += box.width;
        }
    }
    plot.add(shapes.draw("cells"));
    plot.nameRows(names, marked);
    plot.onHover((_, y) => {
        const index = plot.rowAt(y, rows.length);
        return {text: describe(rows[index]), box: plot.row(index, rows.length)};
    });
    const used = parts.filter(part => part.label && rows.some(row => row[part.column] > 0));
    return {plot, legend: used.map(part => swatch(part.color, part.label))};
}
