// Scales of values. Each has round `ticks`, and `share` to place a value from 0 to 1.
import {clamp} from "../base/data.js";

export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find(factor => power * factor >= least * 0.999);
}

export function linearScale(low, high, mostTicks = 5) {
    const step = roundStep((high - low) / mostTicks);
    const first = Math.ceil(low / step);
    const ticks = Array.from(
        {length: Math.floor(high / step) - first + 1},
        (_, i) => (first + i) * step,
    );
    return {low, high, ticks, share: value => clamp((value - low) / (high - low), 0, 1)};
}

export function logScale(low, high, mostTicks = 5) {
    const [from, to] = [Math.log10(low), Math.log10(high)];
    const step = Math.ceil((to - from) / mostTicks);
    const ticks = [];
    for (let power = Math.ceil(from / step) * step; power <= to; power += step)
        ticks.push(10 ** power);
    const share = value => clamp((Math.log10(value) - from) / (to - from), 0, 1);
    return {low, high, ticks, share};
}

// The least and the greatest of the finite values; both are 1 if there is none.
export function extent(values) {
    const finite = values.filter(Number.isFinite).sort((a, b) => a - b);
    return [finite[0] ?? 1, finite.at(-1) ?? 1];
}

export const positiveExtent = values => extent(values.filter(value => value > 0));

const LOGARITHMIC_RATIO = 50;
const ZERO_SHARE = 0.1;

// A logarithmic scale with a place for 0 below it.
export function logScaleWithZero(low, high, mostTicks) {
    const scale = logScale(low, high, mostTicks);
    const share = value => (value > 0 ? ZERO_SHARE + (1 - ZERO_SHARE) * scale.share(value) : 0);
    return {...scale, ticks: [0, ...scale.ticks], share};
}

// The scale of a curve: logarithmic if its values are far apart, unless `isLinear`, and from 0 if
// `fromZero`.
export function scaleOf(values, {mostTicks, fromZero, isLinear}) {
    const [least, greatest] = extent(values);
    const [low, high] = positiveExtent(values);
    if (!isLinear && least >= 0 && high > low * LOGARITHMIC_RATIO)
        return (least === 0 ? logScaleWithZero : logScale)(low / 1.5, high * 1.5, mostTicks);
    const margin = (greatest - least || Math.abs(greatest) || 1) * 0.08;
    const bottom = least >= 0 ? Math.max(fromZero ? 0 : least - margin, 0) : least - margin;
    return linearScale(bottom, greatest + Math.max(margin, (greatest - bottom) * 0.08), mostTicks);
}
