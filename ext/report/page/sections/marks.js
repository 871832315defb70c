// The findings, as the other sections mark them and link to them.
import {data, sum} from "../base/data.js";
import {placeText, spoken} from "../base/words.js";

// The id of a finding names it, so that a link outlives a change in their order.
function idOf({kind, rank, step}) {
    return [kind, rank !== null && `rank-${rank}`, step !== null && `step-${step}`]
        .filter(Boolean)
        .join("-");
}

// A number stands for the evidence of that earlier finding.
function evidenceAt(index) {
    const own = data.evidence[index];
    return typeof own === "number" ? data.evidence[own] : own;
}

export function allFindings() {
    return data.findings.rows.map((finding, index, rows) => {
        const repeats = sum(rows.slice(0, index).map(earlier => idOf(earlier) === idOf(finding)));
        return {
            ...finding,
            id: idOf(finding) + (repeats > 0 ? `-${repeats + 1}` : ""),
            number: index + 1,
            title: [spoken(finding.kind), placeText(finding)].filter(Boolean).join(", "),
            evidence: evidenceAt(index),
        };
    });
}

export const seriousFindings = () => allFindings().filter(finding => finding.severity !== "info");

export const partingMark = ({step}) => ({
    step,
    severity: "error",
    number: "≠",
    title: "the runs part",
});
