// The picture that proves a finding. sql/report/findings.sql names its kind.
import {data, groupBy} from "../base/data.js";
import {note, picture} from "../base/figure.js";
import {table} from "../base/table.js";
import {Axis} from "../charts/axis.js";
import {flameChart} from "../charts/flame.js";
import {operatorChart} from "../charts/operator.js";
import {examinedStrips} from "./inside.js";
import {curveCharts, lossAbove, namesText} from "./loss.js";
import {metricMap, tensorChart, tensorLabel, totalChart} from "./metric.js";
import {hasKernels, stepTimeChart} from "./step_time.js";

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
    const own = finding.evidence;
    const named = own.rows.find(row => row.name === finding.subject);
    const loss = named?.quantity === "other_loss" ? "other_loss" : "loss";
    const quantities = FINDING_CURVES[finding.kind] ?? [loss, "grad_norm"];
    if (!own.rows.some(row => quantities.includes(row.quantity))) return null;
    return {
        caption: namesText(own, quantities),
        draw: width => curveCharts({width, own, quantities, marks: [finding], firstHeight: 120}),
    };
}

export const metricOf = finding => data.metrics.find(metric => isQuotedIn(finding, metric));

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
    const caption = `${when} of each rank. Waiting shows as communication.`;
    return rows.length > 0 && {caption, draw: width => stepTimeChart(width, rows, finding.rank)};
}

// A job without a device has no strips, and its loader shows among the host's calls.
function idlingEvidence(finding) {
    if (!data.profile) return null;
    const {plan, strips, flame} = data.profile;
    const [{rank, step}] = plan.rows;
    const caption = step < 0 ? "The whole profile" : `Step ${step}`;
    if (hasKernels() && strips.rows.some(slice => slice.rank === finding.rank))
        return {caption, draw: examinedStrips};
    return (
        rank === finding.rank && {caption, draw: width => flameChart(width, flame.rows, "host_ms")}
    );
}

const rowsEvidence = ({evidence}) => evidence.rows.length > 0 && {content: table(evidence)};

export function evidenceOf(finding) {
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
    // The other sections hold only what was chosen, and the rest of a curve would look healthy.
    if (!finding.is_chosen && !finding.evidence?.rows.length)
        return note("Its picture lies outside the chosen ranks and steps.");
    const found = makers[finding.picture](finding);
    if (!found) return null;
    return [
        found.caption && note(found.caption),
        found.content ?? picture({title: finding.title, ...found}),
    ];
}
