// The loss and its companions, with the golden run's beneath them.
import {data} from "../base/data.js";
import {figure, section, sqlDetails} from "../base/figure.js";
import {Axis} from "../charts/axis.js";
import {color} from "../charts/colors.js";
import {lineChart} from "../charts/lines.js";
import {allFindings, partingMark} from "./marks.js";

const QUANTITIES = {
    loss: "loss",
    other_loss: "other loss",
    grad_norm: "gradient norm",
    lr: "learning rate",
    loss_scale: "loss scale",
    step_time: "step time, s",
    throughput: "throughput",
};

function pointsOf(dataset, quantity) {
    const finite = value => (Number.isFinite(value) ? value : null);
    const withInfinity = row => ({
        ...row,
        value: finite(row.value),
        with_inf: Number(Math.abs(row.greatest) === Infinity),
    });
    return (dataset?.rows ?? []).filter(row => row.quantity === quantity).map(withInfinity);
}

const nameOf = (dataset, quantity) => dataset?.rows.find(row => row.quantity === quantity)?.name;

export function namesText(dataset, quantities) {
    const names = quantities.map(quantity => nameOf(dataset, quantity)).filter(Boolean);
    return `Logged as ${names.join(", ")}. `;
}

export function goldenSeries(points) {
    return {label: "golden run", color: color("golden"), points, isGolden: true};
}

function loggedSeries(quantity, own, golden) {
    // A loss beside the main one is the same in two runs only if its name is.
    const isShared =
        quantity !== "other_loss" || nameOf(own, quantity) === nameOf(golden, quantity);
    const series = [
        goldenSeries(isShared ? pointsOf(golden, quantity) : []),
        {
            label: golden ? "this run" : QUANTITIES[quantity],
            color: color("blue"),
            points: pointsOf(own, quantity),
        },
    ];
    if (quantity === "loss")
        series.push({
            label: "validation",
            color: color("teal"),
            points: pointsOf(own, "validation_loss"),
        });
    return series.filter(each => each.points.length > 0);
}

// One chart for each of the `quantities` that was logged, the first of them the largest.
export function curveCharts({width, own, golden, quantities, marks, firstHeight}) {
    // A trainer that does not scale its loss logs a scale of 1.
    const isTelling = quantity => point => quantity !== "loss_scale" || point.greatest !== 1;
    const logged = quantities.filter(quantity => pointsOf(own, quantity).some(isTelling(quantity)));
    const stack = logged.map(quantity => loggedSeries(quantity, own, golden));
    const densest = series =>
        series.filter(each => each.label !== "validation").flatMap(each => each.points);
    const axis = stack.length > 0 && new Axis(stack.flatMap(densest));
    return stack.map((series, i) =>
        lineChart({
            width,
            axis,
            series,
            marks,
            label: QUANTITIES[logged[i]],
            height: i === 0 ? firstHeight : 56,
            isLinear: logged[i] === "lr",
            hasPins: i === 0,
            hasAxis: i === stack.length - 1,
            hasLegend: series.length > 1,
        }),
    );
}

// The loss on the axis of a metric, to stand above its pictures. Nothing if none was logged then.
export function lossAbove(metric, axis, width, marks) {
    const series = loggedSeries("loss", metric.loss);
    if (!series[0]?.points.some(point => axis.middle(point) !== undefined)) return null;
    return lineChart({
        width,
        axis,
        series,
        marks,
        label: "loss",
        height: 64,
        hasAxis: false,
        hasLegend: false,
    });
}

export function lossSection() {
    const own = data.curves;
    const golden = data.comparison?.curves.rows.length > 0 ? data.comparison.curves : null;
    const quantities = Object.keys(QUANTITIES);
    if (!own.rows.some(row => quantities.includes(row.quantity))) return null;
    const partings = data.comparison?.series?.partings?.rows ?? [];
    const marks = [...partings.slice(0, 1).map(partingMark), ...allFindings()];
    const isBinned = own.rows.some(row => row.greatest > row.least);
    const caption = [
        namesText(own, quantities),
        marks.some(mark => mark.step !== null) && "The numbers mark the findings. ",
        isBinned &&
            "Where steps or ranks share a point, the line is their mean and the band their range.",
    ];
    const curves = figure({
        id: "curves",
        title: "What the trainer logged",
        caption,
        dataset: own,
        draw: width => curveCharts({width, own, golden, quantities, marks, firstHeight: 170}),
    });
    if (golden) curves.append(sqlDetails(golden.sql, "SQL of the golden run"));
    return section("loss", "Loss", curves);
}
