// The frames of the page: sections, figures with their rows and SQL, and badges.
import {fill, html} from "./dom.js";
import {choices, chosen, live, optionOf} from "./state.js";
import {table} from "./table.js";
import {spoken} from "./words.js";

export const badge = (severity, text = severity) =>
    html("span", {class: `badge ${severity}`}, text);
export const note = (...children) => html("p", {class: "note"}, children);

export function section(id, title, ...children) {
    return html("section", {id}, html("h2", {}, title), children);
}

// A page that was opened from a file may be denied the clipboard. The text is then left selected.
async function copyText(pre, button) {
    getSelection().selectAllChildren(pre);
    try {
        await navigator.clipboard.writeText(pre.textContent);
        button.textContent = "Copied";
    } catch {
        button.textContent = "Press Ctrl+C";
    }
}

export function sqlDetails(sql, label = "SQL") {
    const pre = html("pre", {}, sql.trimEnd());
    const button = html("button", {type: "button", class: "copy"}, "Copy");
    button.addEventListener("click", () => copyText(pre, button));
    button.addEventListener("blur", () => fill(button, "Copy"));
    return html("details", {class: "more sql"}, html("summary", {}, label), button, pre);
}

function rowsDetails(dataset) {
    const details = html("details", {class: "more"}, html("summary", {}, "Rows"));
    details.addEventListener("toggle", () => details.append(table(dataset)), {once: true});
    return details;
}

// `draw(width, view)` gives the charts, each as {plot, legend}. It is called again when the width
// changes, or what is chosen under one of `keys` or under the key of `views`.
export function picture({title, draw, views, keys = []}) {
    const charts = html("div", {class: "charts"});
    const legend = html("span", {class: "legend"});
    const view = () => views && optionOf(views.key, views.options);
    const redraw = () => {
        if (charts.clientWidth === 0) return;
        const drawn = [draw(charts.clientWidth, view())].flat().filter(Boolean);
        const entries = drawn.flatMap(chart => chart.legend ?? []);
        fill(legend, [...new Map(entries.map(entry => [entry.textContent, entry])).values()]);
        fill(
            charts,
            drawn.map(chart => chart.plot.root),
        );
        for (const chart of drawn) chart.plot.root.setAttribute("aria-label", title);
    };
    live(charts, () => [charts.clientWidth, view(), keys.map(chosen)], redraw);
    const buttons = views?.options.length > 1 && choices({labelOf: spoken, ...views});
    return [html("div", {class: "toolbar"}, buttons, legend), charts];
}

// A figure has a picture if it has `draw`, and else the table of its dataset, or its `content`.
export function figure({id, title, caption, dataset, content, isHalf, ...drawing}) {
    const body = drawing.draw ? picture({title, ...drawing}) : (content ?? table(dataset));
    return html(
        "figure",
        {id, class: isHalf ? "card half" : "card"},
        html("figcaption", {}, html("h3", {}, title), caption && note(caption)),
        body,
        drawing.draw && content,
        drawing.draw && dataset.rows && rowsDetails(dataset),
        sqlDetails(dataset.sql),
    );
}

// The same, or nothing if the dataset has no rows.
export const figureIfAny = options => options.dataset.rows.length > 0 && figure(options);
