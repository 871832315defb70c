// A plotting area with its axes and its tooltip. Places in it are shares, from 0 to 1.
import {clamp} from "../base/data.js";
import {setAttributes, svg} from "../base/dom.js";
import {brief, distinctLabels} from "../base/words.js";
import {hideTooltip, showTooltip} from "./tooltip.js";

export const LETTER_WIDTH = 6.1; // of a name, which is set in a monospaced font
const AXIS_HEIGHT = 22;
const LINE_HEIGHT = 11;

// All plots against steps leave the same room on their left, so that their steps line up.
const stepMargin = width => Math.round(clamp(width * 0.17, 84, 200));

export function nameMargin(names, width) {
    const longest = Math.max(6, ...names.map(name => name.length));
    return Math.min(longest * LETTER_WIDTH + 12, width * 0.45);
}

export const rowHeight = count => clamp(Math.round(240 / count), 6, 22);

// The outlines of a chart, gathered into one path for each colour.
export class Shapes {
    paths = new Map();

    add(paint, outline) {
        this.paths.set(paint, (this.paths.get(paint) ?? "") + outline);
    }

    box(paint, {x, y, width, height}) {
        this.add(paint, `M${x},${y}h${width}v${height}h${-width}z`);
    }

    dot(paint, x, y, radius) {
        const half = `a${radius},${radius} 0 0 0`;
        this.add(paint, `M${x - radius},${y}${half} ${2 * radius},0${half} ${-2 * radius},0`);
    }

    draw(kind, property = "fill") {
        const path = ([paint, d]) => svg("path", {d, style: `${property}: ${paint}`});
        return svg("g", {class: kind}, Array.from(this.paths, path));
    }
}

export class Plot {
    constructor({width, height, left = stepMargin(width), right = 10, top = 4, hasAxis = true}) {
        Object.assign(this, {left, height, width: width - left - right});
        const whole = top + height + (hasAxis ? AXIS_HEIGHT : 8);
        this.root = svg("svg", {viewBox: `0 ${-top} ${width} ${whole}`, role: "img"});
    }

    x = share => this.left + share * this.width;
    y = share => this.height * (1 - share);
    add = (...elements) => this.root.append(...elements);

    text(x, y, anchor, content, kind = "") {
        this.add(svg("text", {x, y, "text-anchor": anchor, class: kind}, content));
    }

    path(kind, d) {
        this.add(svg("path", {class: kind, d}));
    }

    // The box of one of `count` equal rows, across the whole plot.
    row(index, count) {
        const height = this.height / count;
        return {x: this.left, y: index * height, width: this.width, height};
    }

    rowAt = (y, count) => clamp(Math.floor((y / this.height) * count), 0, count - 1);

    // Rows that are too thin for a name each get some. That of `marked` is always among them.
    nameRows(names, marked = -1) {
        const height = this.height / names.length;
        const every = Math.ceil(LINE_HEIGHT / height);
        const labels = distinctLabels(names, Math.floor((this.left - 10) / LETTER_WIDTH));
        for (let row = Math.max(marked, 0) % every; row < names.length; row += every)
            this.text(
                this.left - 8,
                (row + 0.5) * height,
                "end",
                labels[row],
                row === marked ? "name marked" : "name",
            );
    }

    nameLevels(scale) {
        for (const tick of scale.ticks) {
            const y = this.y(scale.share(tick));
            this.path("grid", `M${this.left},${y}h${this.width}`);
            this.text(this.left - 8, y, "end", brief(tick, 6));
        }
    }

    // The name of one of several stacked plots: in the margin, or inside if that is too narrow.
    nameSelf(name) {
        const isBeside = name.length * 7 + 56 < this.left;
        this.text(
            isBeside ? 0 : this.left + 4,
            isBeside ? this.height / 2 : 6,
            "start",
            name,
            "label",
        );
    }

    title(text) {
        this.text(this.left - 14, this.height + 13, "end", text);
    }

    // For a scale of values from left to right.
    nameValues(scale, unit) {
        for (const tick of scale.ticks) {
            const x = this.x(scale.share(tick));
            this.path("grid", `M${x},0v${this.height}`);
            this.text(x, this.height + 13, "middle", brief(tick));
        }
        this.title(unit);
    }

    markBreaks(axis) {
        for (const [i, {start}] of axis.segments.slice(1).entries()) {
            const x = this.x((start + axis.segments[i].end) / 2);
            this.path("break", `M${x},0v${this.height}m-4,5l3,-8m2,8l3,-8`);
        }
    }

    nameAxis(axis) {
        const room = String(axis.spans.at(-1).last).length * 7 + 18;
        for (const tick of axis.ticks(room / this.width))
            this.text(this.x(axis.share(tick)), this.height + 13, "middle", tick, "tick");
        this.title(axis.title);
    }

    // `find(share, y)` gives {text, box, open} for the pointer's place, or nothing. A click calls
    // `open`.
    onHover(find) {
        const cursor = svg("rect", {class: "cursor"});
        this.add(cursor);
        const foundBy = ({clientX, clientY}) => {
            const {x, y} = new DOMPoint(clientX, clientY).matrixTransform(
                this.root.getScreenCTM().inverse(),
            );
            return find((x - this.left) / this.width, y);
        };
        const leave = () => {
            hideTooltip();
            cursor.setAttribute("width", 0);
        };
        const move = event => {
            const found = foundBy(event);
            if (!found) return leave();
            setAttributes(cursor, found.box);
            showTooltip(found.text, event);
        };
        this.root.addEventListener("pointerleave", leave);
        this.root.addEventListener("pointermove", move);
        this.root.addEventListener("click", event => foundBy(event)?.open?.());
    }
}
