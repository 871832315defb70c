// The drawings. Each takes a figure's data and a width, and gives a legend and a plot.
// The data has `columns`, `rows` (text by column) and `describe(row)`; see page.js.

const HEAT = ["var(--blue)", "var(--calm)", "var(--amber)", "var(--red)"];
const DEPTH = ["var(--calm)", "var(--blue)"];
const SERIES = ["var(--blue)", "var(--teal)", "var(--amber)", "var(--grey)"];
const VERDICTS = {
    pass: "var(--teal)", warning: "var(--amber)", error: "var(--red)", unchecked: "var(--grey)",
};
const CURVE_HEIGHT = 170;

const rowHeight = count => clamp(220 / count, 6, 32);
const isSpike = row => number(row.ratio) >= 10;
const numbersIn = (rows, column) => rows.map(row => number(row[column]));

// A ratio has the same colours in every report, so that a healthy run looks calm.
function coloring(rows, measure) {
    if (measure === "ratio") {
        const scale = logScale(0.1, 100);
        return {color: value => shade(HEAT, scale.share(value)), key: ramp(HEAT, "0.1×", "100×")};
    }
    // The palest is at most 0.8 of the deepest, so that noise does not fill the range.
    const [low, high] = extent(numbersIn(rows, measure));
    const scale = (high > low * 100 ? logScale : linearScale)(Math.min(low, high * 0.8), high);
    return {
        color: value => shade(DEPTH, scale.share(value)),
        key: ramp(DEPTH, brief(scale.low), brief(scale.high)),
    };
}

// The rows of `data`, arranged by its first column down and its second across.
function gridOf({columns: [down, across], rows}) {
    const ys = distinct(rows.map(row => row[down]));
    const xs = distinct(rows.map(row => row[across])).sort((a, b) => a - b);
    const cells = ys.map(() => []);
    for (const row of rows) cells[ys.indexOf(row[down])][xs.indexOf(row[across])] = row;
    return {xs, ys, cells};
}

// A cell has a stripe for each fault. Its value gets one too if it is a spike, or if there is room
// beside an infinity, since attention masks put one into every cell.
function paintCell(shapes, box, row, value, color) {
    const stripes = faultsIn([row]).map(fault => fault.color);
    const hasRoom = stripes.length === 0 || (row.with_nan === "0" && box.height >= 10);
    const isOfNote = hasRoom || isSpike(row);
    if (isOfNote && !Number.isNaN(value)) stripes.unshift(color(value));
    const height = box.height / stripes.length;
    stripes.forEach((stripe, i) => shapes.box(stripe, {...box, height, y: box.y + i * height}));
}

function heatMap(data, width, measure) {
    const {xs, ys, cells} = gridOf(data);
    const [down, across] = data.columns;
    const names = ys.map(y => data.label(down, y));
    // Layers stand beside two other figures, and each needs room for its name.
    const height = ys.length * (down === "layer" ? clamp(400 / ys.length, 12, 76)
                                                 : rowHeight(ys.length));
    const left = Plot.leftFor(names, width);
    const plot = new Plot({width, height, left, columns: xs.length, rows: ys.length});
    const {color, key} = coloring(data.rows, measure);
    const shapes = new Shapes();
    cells.forEach((line, y) => line.forEach((row, x) =>
        paintCell(shapes, plot.tile(x, y), row, number(row[measure]), color)));
    plot.add(shapes.draw({class: "cells"}));
    plot.nameRows(names);
    plot.nameColumns(xs, spoken(across));
    plot.onHover((x, y) => cells[y][x] && data.describe(cells[y][x]));
    return {plot, legend: [key, ...faultLegend(data.rows)]};
}

function faultLegend(rows) {
    return faultsIn(rows).map(fault => swatch(fault.color, fault.label));
}

// A plot of values on `scale` against `xs`.
function curvePlot(width, height, xs, title, scale) {
    const plot = new Plot({width, height, left: 52, columns: xs.length});
    plot.nameLevels(scale);
    plot.nameColumns(xs, title);
    return plot;
}

// A line that breaks where a value is missing. A lone point shows as a dash.
function curve(plot, scale, values, color) {
    const pieces = Array.from(values, (value, x) => {
        if (!(value >= 0)) return "";
        const point = `${plot.x(x + 0.5)},${plot.level(scale.share(value))}`;
        if (values[x - 1] >= 0) return `L${point}`;
        return values[x + 1] >= 0 ? `M${point}` : `M${point}m-5,0h10`;
    });
    return svg("path", {class: "line", style: `stroke: ${color}`, d: pieces.join("")});
}

function faultStrip(plot, rowsByColumn) {
    const shapes = new Shapes();
    rowsByColumn.forEach((rows, x) => {
        const faults = faultsIn(rows);
        faults.forEach((fault, i) =>
            shapes.box(fault.color, {...plot.cell(x, 0), y: -4 + 4 * i, height: 4}));
    });
    return shapes.draw({class: "cells"});
}

// The rows of a heat map as curves, coloured from the first to the last.
function curves(data, width, measure) {
    const {xs, ys, cells} = gridOf(data);
    const scale = scaleOf(numbersIn(data.rows, measure));
    const plot = curvePlot(width, CURVE_HEIGHT * 2, xs, spoken(data.columns[1]), scale);
    const stops = SERIES.slice(0, 3);
    const rowsByColumn = xs.map((_, x) => cells.map(line => line[x]).filter(Boolean));
    cells.forEach((line, y) =>
        plot.add(curve(plot, scale, numbersIn(line, measure), shade(stops, y / ys.length))));
    plot.add(faultStrip(plot, rowsByColumn));
    plot.onHover((x, _, share) => {
        const distance = row => Math.abs(scale.share(number(row[measure]) || 0) - share);
        return data.describe(rowsByColumn[x].reduce((a, b) => (distance(b) < distance(a) ? b : a)));
    });
    const key = ramp(stops, `first ${data.columns[0]}`, "last");
    return {plot, legend: [key, ...faultLegend(data.rows)]};
}

// Columns: step, least, median, greatest.
function band({columns: [across, ...measures], rows, describe}, width) {
    const [least, median, greatest] = measures.map(column => numbersIn(rows, column));
    const scale = scaleOf([...least, ...greatest]);
    const plot = curvePlot(width, CURVE_HEIGHT, rows.map(row => row[across]), across, scale);
    const tint = "color-mix(in srgb, var(--blue) 30%, transparent)";
    const edge = (values, x, shift = 0) =>
        `${plot.x(x + 0.5) + shift},${plot.level(scale.share(values[x]))}`;
    const shapes = new Shapes();
    median.forEach((value, x) => {
        if (Number.isNaN(value)) return;
        const [next, reach] = median[x + 1] >= 0 ? [x + 1, 0] : [x, 2];
        shapes.add(tint, `M${edge(least, x, -reach)} ${edge(greatest, x, -reach)} ` +
                         `${edge(greatest, next, reach)} ${edge(least, next, reach)}z`);
    });
    plot.add(shapes.draw(), curve(plot, scale, median, "var(--blue)"),
             faultStrip(plot, rows.map(row => [row])));
    plot.onHover(x => describe(rows[x]));
    const legend = [swatch("var(--blue)", spoken(measures[1])), swatch(tint, "all ranks")];
    return {plot, legend: [...legend, ...faultLegend(rows)]};
}

// A C++ kernel's name without its types, which would fill the label.
function withoutTypes(name) {
    return name.replace(/^void |\(anonymous namespace\)::/g, "").replace(/(?<=\w)[<(].*\)$/, "");
}

// One bar for each row, named by its first column and stacked from those in milliseconds.
function bars({columns, rows, describe}, width) {
    const parts = columns.filter(column => column.endsWith("_ms"));
    const names = rows.map(row => (row.rank ? `rank ${row.rank}` : withoutTypes(row[columns[0]])));
    const totals = rows.map(row => parts.reduce((sum, part) => sum + (number(row[part]) || 0), 0));
    const scale = linearScale(0, extent(totals)[1]);
    const plot = new Plot({
        width, height: rows.length * rowHeight(rows.length), rows: rows.length,
        left: Plot.leftFor(names, width), right: 16,
    });
    for (const tick of scale.ticks) {
        const x = plot.x(scale.share(tick));
        plot.add(svg("path", {class: "grid", d: `M${x},0v${plot.height}`}));
        plot.text(x, plot.height + 11, "middle", brief(tick));
    }
    const shapes = new Shapes();
    rows.forEach((row, y) => {
        const box = {x: plot.left, y: plot.y(y + 0.15), height: plot.y(0.7)};
        parts.forEach((part, i) => {
            box.width = plot.width * scale.share(number(row[part]) || 0);
            shapes.box(SERIES[i], box);
            box.x += box.width;
        });
    });
    plot.add(shapes.draw({class: "cells"}));
    plot.nameRows(names);
    plot.title("milliseconds");
    plot.onHover((_, y) => describe(rows[y]));
    const legend = parts.map((part, i) => swatch(SERIES[i], spoken(part.replace(/_ms$/, ""))));
    return {plot, legend: parts.length > 1 ? legend : []};
}

// Errors on a logarithmic axis, with 0 below it and infinity above it. A line marks each new step.
function errors({rows, describe}, width) {
    const tolerances = numbersIn(rows, "tolerance");
    const [low, high] = extent([...numbersIn(rows, "error"), ...tolerances]);
    const scale = logScale(low / 30, high * 30);
    const plot = new Plot({width, height: CURVE_HEIGHT * 1.5, left: 52, columns: rows.length});
    const ticks = scale.ticks.filter(tick => tick >= low / 5 && tick <= high * 5);
    plot.nameLevels({...scale, ticks});
    plot.text(plot.left - 8, plot.level(0), "end", "0");
    plot.text(plot.left - 8, plot.level(1), "end", "∞");
    plot.title("execution order");

    const dots = new Shapes();
    let lastLabel = -Infinity;
    rows.forEach((row, x) => {
        if (row.step !== rows[x - 1]?.step && plot.x(x) > lastLabel + 70) {
            lastLabel = plot.x(x);
            plot.add(svg("path", {class: "grid", d: `M${lastLabel},0v${plot.height + 16}`}));
            plot.text(lastLabel + 4, plot.height + 11, "start", `step ${row.step}`);
        }
        dots.dot(VERDICTS[row.verdict], plot.x(x + 0.5), plot.level(scale.share(number(row.error))),
                 rows.length > 150 ? 2 : 3.5);
    });
    const limit = curve(plot, scale, tolerances, "var(--faint)");
    limit.classList.add("limit");
    plot.add(limit, dots.draw());
    plot.onHover(x => describe(rows[x]));
    const verdicts = Object.keys(VERDICTS).filter(name => rows.some(row => row.verdict === name));
    return {plot, legend: [...verdicts.map(name => swatch(VERDICTS[name], name)), "┄ tolerance"]};
}
