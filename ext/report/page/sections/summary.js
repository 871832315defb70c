// The first lines of the page: the gravest news, and what was not looked at.
import {data} from "../base/data.js";
import {html} from "../base/dom.js";
import {badge, note} from "../base/figure.js";
import {link} from "../base/state.js";
import {counted} from "../base/words.js";
import {allFindings, seriousFindings} from "./marks.js";
import {comparisonVerdicts} from "./verdict.js";

const VERDICT_BADGES = {error: "differs", warning: "in part", info: "compared", ok: "agrees"};
const SEVERITIES = ["error", "warning", "ok", "info"]; // in the order of the lines

const summaryLine = (severity, label, ...children) => ({
    severity,
    item: html("li", {}, badge(severity, label), html("span", {}, children)),
});

function comparisonLines() {
    if (!data.comparison) return [];
    const golden = data.comparison.path.split("/").at(-1) || data.comparison.schema;
    return comparisonVerdicts().map(({severity, text, gaps}) =>
        summaryLine(
            severity,
            VERDICT_BADGES[severity],
            link({at: "comparison"}, `Against ${golden}`),
            ": ",
            [text, ...gaps].join(" "),
        ),
    );
}

function diagnosisLine() {
    const [first, ...others] = seriousFindings();
    if (first) {
        const more =
            others.length > 0 &&
            `, and ${others.length} more that deserve${others.length > 1 ? "" : "s"} a look`;
        return summaryLine(
            first.severity,
            first.severity,
            link({at: first.id}, first.title),
            first.subject && [": ", html("code", {}, first.subject)],
            more,
        );
    }
    const made = data.checks.rows.filter(row => row.is_checked).length;
    const notes = allFindings().length;
    if (made === 0) return summaryLine("warning", "no data", "Nothing could be checked.");
    return summaryLine(
        "info",
        "diagnosis",
        `${data.comparison ? "By itself, this run has no" : "No"} error or warning in `,
        link({at: "checks"}, `${made} of ${data.checks.rows.length} checks`),
        made < data.checks.rows.length && "; the others need more data",
        ". ",
        notes > 0 && link({at: "findings"}, `${counted(notes, "note")}.`),
    );
}

export function summaryCard() {
    const gravity = line => SEVERITIES.indexOf(line.severity);
    const lines = [...comparisonLines(), diagnosisLine()]
        .sort((a, b) => gravity(a) - gravity(b))
        .map(line => line.item);
    const isNarrowed = data.ranks !== null || data.steps !== null;
    return html(
        "div",
        {id: "summary", class: "card"},
        html("ul", {}, lines),
        isNarrowed &&
            note(
                "The pictures show only the chosen ranks and steps. " +
                    "Findings, comparisons and medians are of the whole run.",
            ),
    );
}
