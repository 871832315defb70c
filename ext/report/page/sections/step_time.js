// The parts of a step's time, and each rank's bar of them.
import {data, sum} from "../base/data.js";
import {brief, factsText} from "../base/words.js";
import {barChart} from "../charts/bars.js";
import {color} from "../charts/colors.js";

// Without kernels, as on a CPU, the time outside the collectives is work and not idleness.
export const hasKernels = () => !data.profile || data.profile.kernel_time.rows.length > 0;
export const idleLabel = () => (hasKernels() ? "idle" : "outside collectives");

// The parts of a step, which mean the same in every figure.
export function stepParts() {
    const labels = {
        computing: "computing",
        communication: "communication",
        idle: idleLabel(),
        before: "before the first task",
        after: "after the last",
    };
    const partOf = ([name, label]) => ({name, label, column: `${name}_ms`, color: color(name)});
    return Object.entries(labels).map(partOf);
}

export function stepTimeChart(width, rows, rank) {
    const parts = stepParts();
    const describe = row =>
        factsText({
            rank: row.rank,
            ...Object.fromEntries(
                parts.map(part => [
                    part.label,
                    row[part.column] ? `${brief(row[part.column])} ms` : null,
                ]),
            ),
            "in all": `${brief(sum(parts.map(part => row[part.column])))} ms`,
        });
    const names = rows.map(row => `rank ${row.rank}`);
    return barChart({
        width,
        rows,
        names,
        parts,
        describe,
        unit: "ms",
        marked: rows.findIndex(row => row.rank === rank),
    });
}
