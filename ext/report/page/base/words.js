// Numbers and names as the page words them.

export const spoken = name => name.replaceAll("_", " ").replace(/\bnan\b/, "NaN");
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const spanText = ({first, last}) => (first === last ? `${first}` : `${first}–${last}`);

export function brief(value, digits = 4) {
    if (value === null) return "";
    if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
    const size = Math.abs(value);
    const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
    const rounded = Number(value.toPrecision(digits));
    return isPlain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

// Ascending numbers as "0–3, 7".
export function rangesText(numbers) {
    const spans = [];
    for (const number of numbers) {
        if (spans.at(-1)?.last === number - 1) spans.at(-1).last = number;
        else spans.push({first: number, last: number});
    }
    return spans.map(spanText).join(", ");
}

export function placeText({rank, step}) {
    const parts = [rank !== null && `rank ${rank}`, step !== null && `step ${step}`];
    return parts.filter(Boolean).join(", ");
}

// The lines of a tooltip. Members without a value are left out.
export function factsText(facts) {
    const isKnown = ([, value]) => value !== null && value !== undefined && value !== "";
    const valueText = value =>
        typeof value === "string" || Number.isInteger(value) ? value : brief(value);
    const line = ([label, value]) => `${spoken(label)}: ${valueText(value)}`;
    return Object.entries(facts).filter(isKnown).map(line).join("\n");
}

export function shorten(text, letters) {
    if (text.length <= letters) return text;
    const head = Math.max(1, Math.floor((letters - 1) / 2));
    return `${text.slice(0, head)}…${text.slice(text.length - Math.max(0, letters - 1 - head))}`;
}

// A C++ kernel's name without its return type and its namespaces.
const withoutScopes = name => name.replace(/^void |(\w+|\(anonymous namespace\))::(?=\w)/g, "");

// Where the word begins at which `name` first differs from one of `others`.
function firstDifference(name, others) {
    let at = 0;
    while (at < name.length && others.every(other => other[at] === name[at])) at++;
    return name.slice(0, at).search(/[A-Za-z\d]{0,8}$/);
}

// Gives the names that are still `alike` their start, and the part where they differ. Those that
// differ only further on are told apart in turn.
function tellApart(names, labels, alike, letters) {
    const head = Math.floor(letters / 3);
    const others = alike.map(index => names[index]);
    for (const index of alike) {
        const name = names[index];
        const from = Math.max(head, firstDifference(name, others));
        labels[index] = `${name.slice(0, head)}…${name.slice(from, from + letters - head - 2)}…`;
    }
    for (const label of new Set(alike.map(index => labels[index]))) {
        const still = alike.filter(index => labels[index] === label);
        if (still.length > 1 && still.length < alike.length)
            tellApart(names, labels, still, letters);
    }
}

// Labels of at most `letters`, which differ wherever the names do.
export function distinctLabels(fullNames, letters) {
    const names = fullNames.map(name => (name.length > letters ? withoutScopes(name) : name));
    const isTemplate = name => name.length > letters && /[<(]/.test(name);
    const cut = name =>
        isTemplate(name) ? `${name.slice(0, letters - 1)}…` : shorten(name, letters);
    const labels = names.map(cut);
    const sharing = label => [...labels.keys()].filter(index => labels[index] === label);
    const isAmbiguous = indices =>
        indices.some(index => fullNames[index] !== fullNames[indices[0]]);
    const ambiguous = () => [...new Set(labels)].map(sharing).filter(isAmbiguous);
    for (const alike of ambiguous()) tellApart(names, labels, alike, letters);
    for (const alike of ambiguous())
        for (const index of alike)
            labels[index] = `${labels[index].slice(0, letters - 4)} #${index + 1}`;
    return labels;
}
