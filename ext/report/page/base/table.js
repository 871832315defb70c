// Rows as a table. Numbers are aligned, and a column with nothing to tell is left out.
import {html} from "./dom.js";
import {brief, spoken} from "./words.js";

const NAME_COLUMNS = ["op", "target", "tensor", "path", "name", "module", "source", "metric"];

function cellOf(row, column) {
    const value = row[column];
    const isAlarm = /^(with_|has_|errors$)/.test(column) && value > 0;
    const isReal = typeof value === "number" && !Number.isSafeInteger(value);
    const content = isReal ? brief(value, 5) : value;
    return html("td", isAlarm ? {class: "alarm"} : {}, content);
}

export function table({columns, rows, is_cut}) {
    const isSilent = column => row =>
        row[column] === null || (/^(with|has)_/.test(column) && !row[column]);
    const shown = columns.filter(column => !rows.every(isSilent(column)));
    const kindOf = column => {
        if (rows.some(row => typeof row[column] === "number")) return "number";
        return NAME_COLUMNS.includes(column) ? "name" : "text";
    };
    const kinds = shown.map(kindOf);
    const line = cells => {
        for (const [i, cell] of cells.entries()) cell.classList.add(kinds[i]);
        return html("tr", {}, cells);
    };
    const head = line(shown.map(column => html("th", {scope: "col"}, spoken(column))));
    const body = rows.map(row => line(shown.map(column => cellOf(row, column))));
    const note = is_cut && html("caption", {}, `These are the first ${rows.length} rows.`);
    const whole = html("table", {}, note, html("thead", {}, head), html("tbody", {}, body));
    return html("div", {class: "rows"}, whole);
}
