// An axis of steps or ranks, made from the spans that were recorded. It is linear, but has a break
// wherever far more numbers are missing than usual. Places on it are shares, from 0 to 1.
import {leastBy, sum} from "../base/data.js";
import {roundStep} from "./scales.js";

const BREAK_STRIDES = 3;
const BREAK_SHARE = 0.02;
const LEAST_SEGMENT_SHARE = 0.04;

// The usual distance from the end of one span to the start of the next.
function strideOf(spans) {
    const gaps = spans.slice(1).map((span, i) => span.first - spans[i].last);
    const apart = gaps.filter(gap => gap > 0).sort((a, b) => a - b);
    return apart.length > 1 ? apart[(apart.length - 1) >> 1] : 1;
}

function segmentsOf(spans, stride) {
    const segments = [];
    for (const {first, last} of spans) {
        const open = segments.at(-1);
        if (open && first - open.last <= BREAK_STRIDES * stride)
            open.last = Math.max(open.last, last);
        else segments.push({first, last});
    }
    const lengthOf = segment => segment.last - segment.first + stride;
    const least = sum(segments.map(lengthOf)) * LEAST_SEGMENT_SHARE;
    const weights = segments.map(segment => Math.max(lengthOf(segment), least));
    const gap = Math.min(BREAK_SHARE, 0.2 / segments.length);
    const unit = (1 - gap * (segments.length - 1)) / sum(weights);
    let start = 0;
    return segments.map((segment, i) => {
        const placed = {...segment, start, end: start + weights[i] * unit};
        start = placed.end + gap;
        return placed;
    });
}

export class Axis {
    constructor(spans, title = "step") {
        const unique = new Map(spans.map(({first, last}) => [`${first} ${last}`, {first, last}]));
        this.spans = [...unique.values()].sort((a, b) => a.first - b.first);
        this.title = title;
        this.stride = strideOf(this.spans);
        this.segments = segmentsOf(this.spans, this.stride);
    }

    segmentOf(number) {
        const reach = this.stride / 2;
        return this.segments.find(
            ({first, last}) => number >= first - reach && number <= last + reach,
        );
    }

    // Undefined for a number that lies in a break, or beyond the ends.
    share(number, segment = this.segmentOf(number)) {
        if (!segment) return undefined;
        const {first, last, start, end} = segment;
        return (
            start +
            ((number - first + this.stride / 2) / (last - first + this.stride)) * (end - start)
        );
    }

    middle = span => this.share((span.first + span.last) / 2) ?? this.share(span.first);

    // The shares at which one of the axis's own spans begins and ends.
    edges(index) {
        const [before, span, after] = [index - 1, index, index + 1].map(i => this.spans[i]);
        const reach = gap => Math.min(gap ?? Infinity, this.stride) / 2;
        const segment = this.segmentOf(span.first);
        return [
            this.share(span.first - reach(before && span.first - before.last), segment),
            this.share(span.last + reach(after && after.first - span.last), segment),
        ];
    }

    nearest = share =>
        leastBy([...this.spans.keys()], i => Math.abs(this.middle(this.spans[i]) - share));

    // The numbers to write below it, at least `room` apart. Those beside a break come first.
    ticks(room) {
        const ticks = [];
        const isFree = number =>
            ticks.every(tick => Math.abs(this.share(tick) - this.share(number)) >= room);
        const addIfFree = number => isFree(number) && ticks.push(number);
        for (const {first} of this.segments.slice(1)) addIfFree(first);
        for (const {last} of this.segments.slice(0, -1)) addIfFree(last);
        for (const {first, last, start, end} of this.segments) {
            const perShare = (last - first + this.stride) / (end - start);
            const step = roundStep(Math.max(1, this.stride, room * perShare));
            for (let n = Math.ceil(first / step) * step; n <= last; n += step) addIfFree(n);
        }
        if (ticks.length < 2)
            for (const span of [this.spans[0], this.spans.at(-1)]) addIfFree(span.first);
        return ticks;
    }
}
