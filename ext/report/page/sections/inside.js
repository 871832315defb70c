// The inside of one step: each rank's strip, and one rank's gaps and calls.
import {data} from "../base/data.js";
import {html} from "../base/dom.js";
import {figureIfAny, note, section} from "../base/figure.js";
import {flameChart} from "../charts/flame.js";
import {stripChart} from "../charts/strips.js";
import {hasKernels, stepParts} from "./step_time.js";

function examinedText() {
    const [{step}] = data.profile.plan.rows;
    return step < 0 ? "the profile" : `step ${step}`;
}

export function examinedStrips(width) {
    const {strips, gaps, plan} = data.profile;
    return stripChart({
        width,
        slices: strips.rows,
        gaps: gaps.rows,
        examined: plan.rows[0].rank,
        parts: stepParts(),
        hasKernels: hasKernels(),
    });
}

export function stepSection() {
    if (!data.profile) return null;
    const {strips, gaps, flame, plan} = data.profile;
    const [{rank, step}] = plan.rows;
    const sides = ["device", "host"].filter(side => flame.rows.some(row => row[`${side}_ms`] > 0));
    const steps = step < 0 ? "" : ` --steps ${step}`;
    const command = `trenddb export timeline DB -o timeline.json${steps}`;
    return section(
        "inside",
        "Inside a step",
        figureIfAny({
            id: "strips",
            title: `Each rank in ${examinedText()}`,
            caption:
                "Time counts from the start of each rank's " +
                "own step. Of many ranks, about 16 are shown.",
            dataset: strips,
            draw: examinedStrips,
        }),
        figureIfAny({
            id: "gaps",
            title: `The longest gaps of rank ${rank} in ${examinedText()}`,
            dataset: gaps,
        }),
        sides.length > 0 &&
            figureIfAny({
                id: "flame",
                title: `Rank ${rank} in ${examinedText()}, by module`,
                caption: [
                    "Threads and streams are added up, so the whole may exceed the step. ",
                    flame.rows.every(row => row.module_path === null) &&
                        "Modules show in a profile that was recorded with_stack.",
                ],
                dataset: flame,
                views: {key: "flame", options: sides, labelOf: side => `${side} time`},
                draw: (width, side) => flameChart(width, flame.rows, `${side}_ms`),
            }),
        note(
            "--ranks and --steps choose another. For every event, write a trace for Perfetto: ",
            html("code", {}, command),
        ),
    );
}
