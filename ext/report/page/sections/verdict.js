// What the comparison with a golden run found, and what it did not look at. A verdict has a
// `severity`, a `text`, and its `gaps`: a sentence for each thing that was not compared.
import {data, distinct, sum} from "../base/data.js";
import {counted, placeText, rangesText} from "../base/words.js";

export const dumpSummary = () => JSON.parse(data.comparison.dumps.summary.rows[0].summary);

const ranksText = ranks => `${ranks.length > 1 ? "Ranks" : "Rank"} ${rangesText(ranks)}`;

const neverCompared = ranks =>
    ranks.length > 0 && `${ranksText(ranks)} ${ranks.length > 1 ? "were" : "was"} never compared.`;

const seriesName = ({metric, target}) => (metric === "curve" ? target : `${metric} of ${target}`);

function dumpGaps(summary) {
    const ranks = data.comparison.dumps.coverage.rows.filter(row => row.dumped_steps > 0);
    const ranksWith = isWanted => ranks.filter(isWanted).map(row => row.rank);
    const never = ranksWith(row => row.compared_steps === 0);
    const partly = ranksWith(
        row => row.compared_steps > 0 && row.compared_steps < row.dumped_steps,
    );
    const {matched, target_only, golden_only, unchecked, warnings, more_warnings} = summary;
    const unread = warnings.length + more_warnings;
    return [
        neverCompared(never),
        partly.length > 0 && `${ranksText(partly)} had steps that were not compared.`,
        target_only > 0 &&
            `${target_only} of ${matched + target_only} items have no partner in the golden run.`,
        golden_only > 0 &&
            `${golden_only} of the golden run's ${matched + golden_only} items have none here.`,
        unchecked > 0 && `${counted(unchecked, "pair")} could not be judged.`,
        unread > 0 && `${counted(unread, "tensor file")} could not be read.`,
    ];
}

function dumpVerdict({divergences}) {
    const summary = dumpSummary();
    const gaps = dumpGaps(summary);
    const [first] = divergences.rows;
    if (first)
        return {
            severity: "error",
            text: `The dumps part at ${first.op}, ${placeText(first)}.`,
            gaps,
        };
    if (summary.error > 0) {
        const text =
            `No result differs, but ${counted(summary.error, "input")} ` +
            `did, first ${summary.first_error}.`;
        return {severity: "warning", text, gaps};
    }
    const doubts =
        summary.warning > 0
            ? `, of which ${summary.warning} differ in ways that may be harmless`
            : "";
    const items = counted(summary.matched, "compared item");
    return {text: `No divergence among ${items} of the dumps${doubts}.`, gaps};
}

function seriesGaps(coverage, [unpaired]) {
    const total = column => sum(coverage.map(row => row[column]));
    const [shared, own, golden] = ["in_both", "only_here", "only_golden"].map(total);
    const ranks = coverage
        .filter(row => row.in_both > 0)
        .flatMap(row => row.ranks_not_compared?.split(", ") ?? []);
    return [
        neverCompared(distinct(ranks.map(Number)).sort((a, b) => a - b)),
        unpaired &&
            `${unpaired.unpaired} series ${unpaired.unpaired > 1 ? "have" : "has"} no partner: ` +
                `only ${unpaired.only_in} has ${seriesName(unpaired)}.`,
        own > 0 && `The golden run lacks ${own} of this run's ${shared + own} records.`,
        golden > 0 && `This run lacks ${golden} of the golden run's ${shared + golden} records.`,
        data.comparison.has_options &&
            !data.comparison.dumps &&
            "The options of the comparison may leave out more.",
    ];
}

function seriesVerdict({partings, coverage, unpaired}) {
    const gaps = seriesGaps(coverage.rows, unpaired.rows);
    const [first] = partings.rows;
    if (!first)
        return {text: "The compared curves and monitors do not part beyond their noise.", gaps};
    const text = `The runs part in ${seriesName(first)}, ${placeText(first)}.`;
    return {severity: "error", text, gaps};
}

function profileVerdict({changes}) {
    const step = changes.rows.find(row => row.name === "step time");
    const [own, golden] = [step?.this_run_ms, step?.golden_ms];
    return {
        severity: "info",
        text:
            own && golden
                ? `A step takes ${own} ms, against ${golden} ms.`
                : "The profiles were compared.",
        gaps: [],
    };
}

// One with gaps is never "ok".
export function comparisonVerdicts() {
    const {kinds, dumps, series, profiles} = data.comparison;
    const judges = [
        [dumps, dumpVerdict],
        [series, seriesVerdict],
        [profiles, profileVerdict],
    ];
    return kinds.rows.flatMap(({kind, in_run}, index) => {
        const [compared, judge] = judges[index];
        if (!in_run) return [];
        if (!compared || compared.failure) {
            const reason =
                compared?.failure.replace(/^trend_\w+: /, "") ?? "the golden run has none";
            return {
                severity: "warning",
                text: `The ${kind} were not compared: ${reason}.`,
                gaps: [],
            };
        }
        const verdict = judge(compared);
        const gaps = verdict.gaps.filter(Boolean);
        return {severity: gaps.length > 0 ? "warning" : "ok", ...verdict, gaps};
    });
}
