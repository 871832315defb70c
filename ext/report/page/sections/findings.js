// The findings. Each has the picture that proves it, and links to its place in the other sections.
import {data, groupBy} from "../base/data.js";
import {html} from "../base/dom.js";
import {badge, note, picture, section, sqlDetails} from "../base/figure.js";
import {link, refresh} from "../base/state.js";
import {table} from "../base/table.js";
import {counted} from "../base/words.js";
import {Axis} from "../charts/axis.js";
import {operatorChart} from "../charts/operator.js";
import {curveCharts, lossAbove} from "./loss.js";
import {allFindings} from "./marks.js";
import {metricMap, tensorChart, tensorLabel, totalChart} from "./metric.js";
import {examinedStrips, stepTimeChart} from "./profile.js";

const MOST_OPEN_FINDINGS = 5;

// Where a finding's query names no metric, these are the ones that show it.
const LIKELY_METRICS = {
    gradient_stopped: /^grad_/,
    weight_stuck: /^param_/,
    optimizer_reset: /^exp_avg_sq/,
};
const FINDING_CURVES = {
    loss_scale_collapse: ["loss_scale", "loss"],
    stall: ["step_time", "throughput"],
    slowdown: ["step_time", "throughput"],
};

const isQuotedIn = (finding, metric) => finding.query.includes(`metric = '${metric.name}'`);

// The listed tensors that a finding names, the most telling first, as {metric, tensor}. Those of
// an operator are its own, with what went wrong first.
export function tensorsOf(finding) {
    const {subject, kind, query, step, rank} = finding;
    const isNamed = ({name}) =>
        name === subject || (finding.picture === "operator" && name.startsWith(`${subject}.`));
    const named = data.metrics.flatMap(metric =>
        metric.tensors.rows.filter(isNamed).map(tensor => ({metric, tensor})),
    );
    const scoreOf = ({metric, tensor}) =>
        8 * (isQuotedIn(finding, metric) || Boolean(LIKELY_METRICS[kind]?.test(metric.name))) +
        4 * query.includes(`micro_step = ${tensor.micro_step} `) +
        2 * (tensor.with_nan + tensor.with_inf > 0) +
        (tensor.step === step && tensor.rank === rank);
    return named.sort((a, b) => scoreOf(b) - scoreOf(a));
}

// Each of these gives a `caption`, and either a `draw` or `content`; or nothing without its data.

function tensorEvidence(finding) {
    const byMetric = groupBy(tensorsOf(finding), ({metric}) => metric.name);
    if (byMetric.size === 0) return totalEvidence(finding);
    const marks = [finding];
    const draw = (width, name) => {
        const [{metric, tensor}] = byMetric.get(name);
        const loss = lossAbove(metric, new Axis(metric.steps), width, marks);
        return [
            loss,
            tensorChart({
                metric,
                tensor,
                width,
                marks,
                place: finding,
                hasPins: !loss,
                fromZero: finding.kind !== "replicas_differ",
                label: metric.statistic,
            }),
        ];
    };
    const options = [...byMetric.keys()];
    const [{tensor}] = byMetric.get(options[0]);
    return {
        caption:
            options.length > 1 ? tensorLabel(tensor) : `${options[0]} of ${tensorLabel(tensor)}`,
        views: {key: `${finding.id}-metric`, options, labelOf: String},
        draw,
    };
}

function operatorEvidence(finding) {
    const {rows} = finding.evidence;
    if (rows.length === 0) return tensorEvidence(finding);
    return {
        caption: `The tensors of ${finding.subject}`,
        draw: width => operatorChart(width, rows),
    };
}

function lossEvidence(finding) {
    const quantities = FINDING_CURVES[finding.kind] ?? ["loss", "grad_norm"];
    const own = finding.evidence;
    if (!own.rows.some(row => quantities.includes(row.quantity))) return null;
    return {
        draw: width => curveCharts({width, own, quantities, marks: [finding], firstHeight: 120}),
    };
}

const metricOf = finding => data.metrics.find(metric => isQuotedIn(finding, metric));

function totalEvidence(finding) {
    const metric = metricOf(finding);
    const draw = width => totalChart({metric, width, place: finding, marks: [finding]});
    return metric && {caption: `The root sum of squares of all ${metric.name}`, draw};
}

function layersEvidence(finding) {
    const metric = metricOf(finding);
    if (!metric) return null;
    const row = metric.layers.findIndex(layer =>
        [layer.first, layer.last].includes(finding.subject),
    );
    const draw = width =>
        metricMap({metric, width, by: "layer", view: "value", place: {...finding, row}});
    return {caption: `The greatest ${metric.statistic} of ${metric.name} in each layer`, draw};
}

function waitingEvidence(finding) {
    const rows = (finding.evidence ?? data.profile?.step_time)?.rows ?? [];
    const when = finding.evidence ? `Step ${finding.step}` : "The mean step";
    const caption = `${when} of each rank. Those that wait for another do so in their communication.`;
    return rows.length > 0 && {caption, draw: width => stepTimeChart(width, rows, finding.rank)};
}

function idlingEvidence(finding) {
    if (!data.profile?.strips.rows.some(slice => slice.rank === finding.rank)) return null;
    const [{step}] = data.profile.plan.rows;
    return {caption: step < 0 ? "The whole profile" : `Step ${step}`, draw: examinedStrips};
}

const rowsEvidence = ({evidence}) => evidence.rows.length > 0 && {content: table(evidence)};

function evidenceOf(finding) {
    const makers = {
        tensor: tensorEvidence,
        operator: operatorEvidence,
        loss: lossEvidence,
        total: totalEvidence,
        layers: layersEvidence,
        waiting: waitingEvidence,
        idling: idlingEvidence,
        rows: rowsEvidence,
    };
    const found = makers[finding.picture](finding);
    if (!found)
        return (
            (data.ranks ?? data.steps) &&
            note("Its picture lies outside the chosen ranks and steps.")
        );
    return [
        found.caption && note(found.caption),
        found.content ?? picture({title: finding.title, ...found}),
    ];
}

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
