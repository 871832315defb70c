// Colours, which page.css defines for both themes, and the legend's entries for them.
import {html} from "../base/dom.js";

export const color = name => `var(--${name})`;
export const seriesColor = index => color(`series-${index % 8}`);

export const FAULTS = [
    {label: "fell to 0", color: "var(--zero)", isIn: row => row.least_ratio === 0},
    {label: "infinity", color: "var(--inf)", isIn: row => row.with_inf > 0},
    {label: "NaN", color: "var(--nan)", isIn: row => row.with_nan > 0},
];

export const faultsIn = rows => FAULTS.filter(fault => rows.some(fault.isIn));
export const faultLegend = rows => faultsIn(rows).map(fault => swatch(fault.color, fault.label));

// The colour at `share` of the way through `stops`, in few enough shades to draw each as one path.
export function shade(stops, share) {
    const place = (Math.round(share * 36) / 36) * (stops.length - 1);
    const index = Math.min(Math.floor(place), stops.length - 2);
    const percent = Math.round((place - index) * 100);
    return `color-mix(in oklab, ${stops[index]}, ${stops[index + 1]} ${percent}%)`;
}

// `shape` is a class of page.css: "box", "stroke", "dashed", "dot" or "ring".
export function swatch(paint, label, shape = "box") {
    return html("span", {}, html("i", {class: shape, style: `color: ${paint}`}), label);
}

export function ramp(stops, low, high) {
    const style = `background: linear-gradient(in oklab to right, ${stops})`;
    return html("span", {}, low, html("i", {class: "ramp", style}), high);
}
