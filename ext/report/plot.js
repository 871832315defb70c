// What the charts share: elements, numbers, scales, axes, legends and the values on hover.
// The run's text is only ever put into text nodes.

const LETTER_WIDTH = 6.1; // of a name on an axis
const AXIS_HEIGHT = 34;
const FAULTS = [
    {column: "with_inf", label: "infinity", color: "var(--inf)"},
    {column: "with_nan", label: "NaN", color: "var(--nan)"},
];

function complete(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
}

function html(tag, attributes, ...children) {
    return complete(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    return complete(element, attributes, children);
}

// A cell's number; NaN for NULL.
const number = text => parseFloat(text?.replace("Inf", "Infinity"));
const distinct = values => [...new Set(values)];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const spoken = column => column.replaceAll("_", " ");

function brief(value) {
    const size = Math.abs(value);
    const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
    const rounded = Number(value.toPrecision(3));
    return isPlain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

function shorten(text, letters) {
    if (text.length <= letters) return text;
    const head = Math.floor((letters - 1) / 2);
    return `${text.slice(0, head)}…${text.slice(head + 1 - letters)}`;
}

function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find(factor => power * factor >= least * 0.999);
}

// A scale has its ends, `share` to place a value between them from 0 to 1, and round ticks.
function linearScale(low, high) {
    const step = roundStep(high / 6);
    const ticks = Array.from({length: Math.floor(high / step) + 1}, (_, i) => i * step);
    return {low, high, ticks, share: value => clamp((value - low) / (high - low), 0, 1)};
}

function logScale(low, high) {
    const [from, to] = [Math.log10(low), Math.log10(high)];
    const step = Math.ceil((to - from) / 6);
    const ticks = [];
    for (let power = Math.ceil(from / step) * step; power <= to; power += step)
        ticks.push(10 ** power);
    const share = value => clamp((Math.log10(value) - from) / (to - from), 0, 1);
    return {low, high, ticks, share};
}

// The least and the greatest of the positive, finite values.
function extent(values) {
    const sizes = values.filter(value => value > 0 && value < Infinity).sort((a, b) => a - b);
    return [sizes[0] ?? 1, sizes.at(-1) ?? 1];
}

// For an axis. It is logarithmic where the values span more than two decades.
function scaleOf(values) {
    const [low, high] = extent(values);
    return high > low * 100 ? logScale(low / 2, high * 2) : linearScale(0, high * 1.1);
}

// The colour at `share` of the way through `stops`, in few enough shades to draw each as one path.
function shade(stops, share) {
    const place = (Math.round(share * 36) / 36) * (stops.length - 1);
    const index = Math.min(Math.floor(place), stops.length - 2);
    const percent = Math.round((place - index) * 100);
    return `color-mix(in oklab, ${stops[index]}, ${stops[index + 1]} ${percent}%)`;
}

function swatch(color, label) {
    return html("span", {}, html("i", {style: `background: ${color}`}), label);
}

function ramp(stops, low, high) {
    const style = `background: linear-gradient(in oklab to right, ${stops})`;
    return html("span", {}, low, html("i", {class: "ramp", style}), high);
}

function faultsIn(rows) {
    return FAULTS.filter(fault => rows.some(row => number(row[fault.column]) > 0));
}

// The outlines of a chart, gathered into one path for each colour.
class Shapes {
    paths = new Map();

    add(color, outline) {
        this.paths.set(color, (this.paths.get(color) ?? "") + outline);
    }

    box(color, {x, y, width, height}) {
        this.add(color, `M${x},${y}h${width}v${height}h${-width}z`);
    }

    dot(color, x, y, radius) {
        const half = `a${radius},${radius} 0 0 0`;
        this.add(color, `M${x - radius},${y}${half} ${2 * radius},0${half} ${-2 * radius},0`);
    }

    draw(attributes = {}) {
        const path = ([color, d]) => svg("path", {d, style: `fill: ${color}`});
        return svg("g", attributes, ...Array.from(this.paths, path));
    }
}

// A plotting area of equal columns and rows, with its axes.
class Plot {
    constructor({width, height, left, right = 6, columns = 1, rows = 1}) {
        Object.assign(this, {left, height, columns, rows, width: width - left - right});
        this.root = svg("svg", {viewBox: `0 0 ${width} ${height + AXIS_HEIGHT}`, role: "img"});
    }

    // For a plot whose rows have `names`.
    static leftFor(names, width) {
        const longest = Math.max(...names.map(name => name.length));
        return Math.min(longest * LETTER_WIDTH + 10, width * 0.42);
    }

    x = column => this.left + (column * this.width) / this.columns;
    y = row => (row * this.height) / this.rows;
    level = share => this.height * (1 - share);
    add = (...elements) => this.root.append(...elements);

    cell(column, row) {
        const [width, height] = [this.width / this.columns, this.height / this.rows];
        return {x: this.x(column), y: this.y(row), width, height};
    }

    // A cell with a gap to its neighbours, if it is large enough to spare one.
    tile(column, row) {
        const cell = this.cell(column, row);
        const gap = Math.min(cell.width, cell.height) >= 10 ? 1 : 0;
        return {...cell, width: cell.width - gap, height: cell.height - gap};
    }

    text(x, y, anchor, content, attributes = {}) {
        this.add(svg("text", {x, y, "text-anchor": anchor, ...attributes}, content));
    }

    nameRows(names) {
        const every = Math.ceil(11 / this.y(1));
        const letters = Math.round((this.left - 10) / LETTER_WIDTH);
        for (let row = 0; row < names.length; row += every)
            this.text(this.left - 8, this.y(row + 0.5), "end", shorten(names[row], letters),
                      {class: "name"});
    }

    nameColumns(names, title) {
        const room = Math.max(...names.map(name => name.length)) * 7 + 16;
        const every = Math.max(1, roundStep((room * this.columns) / this.width));
        for (let column = 0; column < names.length; column += every)
            this.text(this.x(column + 0.5), this.height + 11, "middle", names[column]);
        this.title(title);
    }

    title(text) {
        this.text(this.left + this.width / 2, this.height + 27, "middle", text);
    }

    nameLevels(scale) {
        for (const tick of scale.ticks) {
            const y = this.level(scale.share(tick));
            this.add(svg("path", {class: "grid", d: `M${this.left},${y}h${this.width}`}));
            this.text(this.left - 8, y, "end", brief(tick));
        }
    }

    // `describe(column, row, share)` gives the text for the pointer's place, or nothing.
    // `share` is its height in the plot, from 0 to 1.
    onHover(describe) {
        const tip = document.getElementById("tip");
        const cursor = svg("rect", {class: "cursor"});
        this.add(cursor);
        this.root.onpointerleave = () => {
            tip.hidden = true;
            cursor.setAttribute("width", 0);
        };
        this.root.onpointermove = ({clientX, clientY}) => {
            const toPlot = this.root.getScreenCTM().inverse();
            const {x, y} = new DOMPoint(clientX, clientY).matrixTransform(toPlot);
            const across = Math.floor(((x - this.left) / this.width) * this.columns);
            const column = clamp(across, 0, this.columns - 1);
            const row = clamp(Math.floor(y / this.y(1)), 0, this.rows - 1);
            const text = describe(column, row, 1 - y / this.height);
            if (!text) return this.root.onpointerleave();
            complete(cursor, this.cell(column, row), []);
            Object.assign(tip, {hidden: false, textContent: text});
            tip.style.left = `${Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
            tip.style.top = `${Math.min(clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
        };
    }
}
