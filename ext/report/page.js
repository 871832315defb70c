// Reads each figure's table, and draws it or dresses it.

const NAME_COLUMNS = ["subject", "target", "path", "name", "module", "source", "metric"];

function measuresOf({columns}) {
    return columns.slice(2).filter(column => !FAULTS.some(fault => fault.column === column));
}

// The views that each kind of drawing offers, as [label, draw(width)].
const VIEWS = {
    heatMap(data) {
        const measures = measuresOf(data);
        const views = measures.map(name => [spoken(name), width => heatMap(data, width, name)]);
        if (measures[0] !== "ratio") return views;
        // With a single step, each tensor is close to its own median, and the ratio says little.
        if (data.rows.every(row => row.step === data.rows[0].step)) return views.reverse();
        return [...views, ["curves", width => curves(data, width, measures[1])]];
    },
    band: data => [["band", width => band(data, width)]],
    errors: data => [["errors", width => errors(data, width)]],
    bars: data => [["bars", width => bars(data, width)]],
};

function readTable(figure) {
    const table = figure.querySelector("table");
    const columns = Array.from(table.tHead.rows[0].cells, cell => cell.textContent);
    let above = "";
    const rows = Array.from(table.tBodies[0].rows, ({cells}) => {
        const texts = Array.from(cells, cell => cell.textContent);
        above = texts[0] ||= above;
        return Object.fromEntries(columns.map((column, i) => [column, texts[i]]));
    });

    // A binned rank or step stands for a range, as wide as its section says.
    const {rankWidth, stepWidth} = figure.closest("section").dataset;
    const isBinned = ["heatMap", "band"].includes(figure.dataset.drawing);
    const span = (column, text) => {
        const width = Number(column.endsWith("rank") ? rankWidth : column === "step" && stepWidth);
        return isBinned && width > 1 ? `${text}–${Number(text) + width - 1}` : text;
    };
    const label = (column, text) => (column.endsWith("rank") ? "rank " : "") + span(column, text);
    const describe = row => columns
        .filter(column => row[column] !== (column.startsWith("with_") ? "0" : ""))
        .map(column => `${spoken(column)}: ${span(column, row[column])}`)
        .join("\n");
    return {columns, rows, label, describe};
}

function draw(figure) {
    const data = readTable(figure);
    const views = VIEWS[figure.dataset.drawing](data);
    if (data.rows.some(row => isSpike(row) || number(row.with_nan) > 0))
        document.querySelector(`nav a[href="#${figure.parentNode.id}"]`).classList.add("alarm");
    const picture = html("div", {class: "picture"});
    figure.querySelector("figcaption").after(picture);
    let chosen = 0;
    const show = index => {
        chosen = index;
        const {plot, legend} = views[index][1](picture.clientWidth);
        const buttons = views.map(([label], i) => Object.assign(
            html("button", {"aria-pressed": i === index}, label), {onclick: () => show(i)}));
        if (views.length > 1) legend.unshift(html("span", {class: "choices"}, ...buttons));
        plot.root.setAttribute("aria-label", figure.querySelector("h3").textContent);
        picture.replaceChildren(html("div", {class: "legend"}, ...legend), plot.root);
    };
    show(0);
    addEventListener("resize", () => show(chosen));
}

function dressCell(cell, column) {
    const text = cell.textContent;
    if (column === "severity")
        cell.replaceChildren(html("span", {class: `badge ${text}`}, text));
    else if (column === "query" && text)
        cell.previousElementSibling.append(
            html("details", {}, html("summary", {}, "Evidence"), html("pre", {}, text)));
    else if (column.startsWith("with_") && text !== "0")
        cell.classList.add("alarm");
}

// Aligns the numbers, and hides the columns that have nothing to tell.
function dress(table) {
    for (const head of table.tHead.rows[0].cells) {
        const column = head.textContent;
        const cells = Array.from(table.tBodies[0].rows, row => row.cells[head.cellIndex]);
        const all = pattern => cells.every(cell => pattern.test(cell.textContent));
        const isName = NAME_COLUMNS.includes(column);
        const isNumber = !isName && all(/^(-?(Inf|[\d.]+(e[-+]\d+)?))?$/);
        const isIdle = /^(with_|vpp_stage|micro_step)/.test(column) && all(/^0$/);
        head.textContent = spoken(column);
        for (const cell of [head, ...cells]) {
            cell.classList.toggle("number", isNumber);
            cell.hidden = isIdle || column === "query";
        }
        for (const cell of cells) {
            cell.classList.toggle("name", isName);
            dressCell(cell, column);
        }
    }
}

document.querySelectorAll("section").forEach((section, index) => {
    section.id = `section-${index}`;
    const link = html("a", {href: `#${section.id}`}, section.querySelector("h2").textContent);
    document.querySelector("nav").append(link);
});
document.querySelectorAll("figure > .rows > table").forEach(dress);
document.querySelectorAll("figure:not([data-drawing=''])").forEach(draw);
