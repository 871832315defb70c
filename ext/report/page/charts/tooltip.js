// The values under the pointer.
import {clamp} from "../base/data.js";
import {html} from "../base/dom.js";
import {shorten} from "../base/words.js";

const TIP_MARGIN = 8;
const TIP_DISTANCE = 14;
const TIP_LINE_LETTERS = 400;

export function hideTooltip() {
    document.getElementById("tip")?.remove();
}

// It stands beside the pointer, on the side that has room, and always within the window.
export function showTooltip(text, {clientX, clientY}) {
    hideTooltip();
    const lines = text.split("\n").map(line => shorten(line, TIP_LINE_LETTERS));
    const tip = html("div", {id: "tip", role: "tooltip"}, lines.join("\n"));
    document.body.append(tip);
    const place = (pointer, size, room) => {
        const fits = pointer + TIP_DISTANCE + size + TIP_MARGIN <= room;
        const start = fits ? pointer + TIP_DISTANCE : pointer - TIP_DISTANCE - size;
        return `${clamp(start, TIP_MARGIN, Math.max(TIP_MARGIN, room - size - TIP_MARGIN))}px`;
    };
    const {clientWidth, clientHeight} = document.documentElement;
    const {offsetWidth, offsetHeight} = tip;
    tip.style.left = place(clientX, offsetWidth, clientWidth);
    tip.style.top = place(clientY, offsetHeight, clientHeight);
}
