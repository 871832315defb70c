// The findings. Each has the picture that proves it, and links to its place in the other sections.
import {data} from "../base/data.js";
import {html} from "../base/dom.js";
import {badge, note, section, sqlDetails} from "../base/figure.js";
import {link, refresh} from "../base/state.js";
import {counted} from "../base/words.js";
import {evidenceOf, metricOf, tensorsOf} from "./evidence.js";
import {allFindings} from "./marks.js";
import {tensorLabel} from "./metric.js";

const MOST_OPEN_FINDINGS = 5;

function linksOf(finding) {
    const place = {rank: finding.rank, step: finding.step};
    const [named] = tensorsOf(finding);
    const metric = named?.metric ?? metricOf(finding);
    const tensor = named ? tensorLabel(named.tensor) : null;
    const isOfTime = ["waiting", "idling"].includes(finding.picture) && data.profile;
    return [
        metric && link({at: "tensors", metric: metric.name, tensor, ...place}, "Show in the maps"),
        finding.step !== null &&
            finding.picture === "loss" &&
            link({at: "loss"}, "Show in the whole run"),
        isOfTime && link({at: "profile", ...place}, "Show in the time by rank and step"),
        isOfTime && link({at: "inside"}, "Look inside a step"),
    ];
}

function findingCard(finding) {
    const heading = html(
        "summary",
        {},
        html(
            "span",
            {class: "title"},
            badge(finding.severity, `${finding.number} · ${finding.severity}`),
            html("h3", {}, finding.title),
        ),
        html("span", {class: "message"}, finding.message),
    );
    const card = html(
        "details",
        {id: finding.id, class: "card finding"},
        heading,
        evidenceOf(finding),
        html("div", {class: "links"}, linksOf(finding)),
        sqlDetails(`${finding.query};`),
    );
    card.open = finding.number <= MOST_OPEN_FINDINGS;
    card.addEventListener("toggle", refresh);
    return card;
}

// It is open unless there is something worse to read.
function checksCard(isOpen) {
    const {rows, sql} = data.checks;
    const [made, lacking] = [
        rows.filter(row => row.is_checked),
        rows.filter(row => !row.is_checked),
    ];
    const list = (title, items) =>
        items.length > 0 && html("div", {}, html("h4", {}, title), html("ul", {}, items));
    const card = html(
        "details",
        {id: "checks", class: "card finding"},
        html(
            "summary",
            {},
            html("h3", {}, `${counted(made.length, "check")} made, ${lacking.length} not possible`),
        ),
        html(
            "div",
            {class: "columns"},
            list(
                "Checked",
                made.map(row => html("li", {}, row.name)),
            ),
            list(
                "Not checked",
                lacking.map(row =>
                    html("li", {}, row.name, html("span", {class: "note"}, ` needs ${row.needs}`)),
                ),
            ),
        ),
        sqlDetails(sql),
    );
    card.open = isOpen;
    return card;
}

export function findingsSection() {
    const findings = allFindings();
    return section(
        "findings",
        "Findings",
        findings.map(findingCard),
        data.findings.is_cut &&
            note(`These are the first ${findings.length}; trenddb diagnose lists them all.`),
        checksCard(findings.length === 0),
    );
}
