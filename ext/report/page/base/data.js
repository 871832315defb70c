// The page's data, which ext/report/report.c gathered. A dataset has its `sql`, its `columns` and
// its `rows`, each of which is an object here.

function withNamedCells(value) {
    const named = row => Object.fromEntries(value.columns.map((column, i) => [column, row[i]]));
    return {...value, rows: value.rows.map(named)};
}

// JSON.parse would call a reviver for each of half a million numbers, so this walks by itself.
function withDatasets(value) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(withDatasets);
    if (value.columns) return withNamedCells(value);
    return Object.fromEntries(Object.entries(value).map(([key, v]) => [key, withDatasets(v)]));
}

export const data = withDatasets(JSON.parse(document.getElementById("data").textContent));

export const distinct = values => [...new Set(values)];
export const sum = values => values.reduce((total, value) => total + (value ?? 0), 0);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// The first item with the least `measure`, or undefined if there is none.
export function leastBy(items, measure) {
    let least = items[0];
    for (const item of items) if (measure(item) < measure(least)) least = item;
    return least;
}

export function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(item);
    }
    return groups;
}

// A span is a rank or a step, or several that share a bin, as {first, last}.
export const spanHas = (span, number) =>
    number !== null && span.first <= number && number <= span.last;
