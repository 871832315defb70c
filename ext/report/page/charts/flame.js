// A flame graph of modules, the outermost on top. Rows are of flame.sql.
import {brief, factsText, shorten} from "../base/words.js";
import {color, swatch} from "./colors.js";
import {LETTER_WIDTH, Plot, Shapes} from "./plot.js";

const FRAME_HEIGHT = 20;
const FRAME_COLORS = {pass: "calm", module: "module", call: "call"};

function treeOf(rows, column) {
    const newFrame = (name, kind) => ({name, kind, ms: 0, children: new Map()});
    const root = newFrame("all", "pass");
    const hasBackward = rows.some(row => row.is_backward);
    for (const row of rows.filter(each => each[column] > 0)) {
        const path = [
            ...(hasBackward
                ? [[row.is_backward ? "backward" : "forward and the rest", "pass"]]
                : []),
            ...(row.module_path?.split("/") ?? []).map(name => [name, "module"]),
            [row.call ?? "(shorter calls)", "call"],
        ];
        let frame = root;
        root.ms += row[column];
        for (const [name, kind] of path) {
            if (!frame.children.has(name)) frame.children.set(name, newFrame(name, kind));
            frame = frame.children.get(name);
            frame.ms += row[column];
        }
    }
    return root;
}

// Each frame with its `depth`, and its `start` in milliseconds. The longest child comes first.
function* placedFrames(frame, depth, start) {
    yield {...frame, depth, start};
    let next = start;
    for (const child of [...frame.children.values()].sort((a, b) => b.ms - a.ms)) {
        yield* placedFrames(child, depth + 1, next);
        next += child.ms;
    }
}

export function flameChart(width, rows, column) {
    const root = treeOf(rows, column);
    const frames = [...placedFrames(root, 0, 0)].filter(
        frame => (frame.ms / root.ms) * width >= 0.5,
    );
    const depths = Math.max(0, ...frames.map(frame => frame.depth)) + 1;
    const plot = new Plot({
        width,
        height: depths * FRAME_HEIGHT,
        left: 0,
        right: 0,
        hasAxis: false,
    });
    const boxOf = frame => ({
        x: plot.x(frame.start / root.ms),
        y: frame.depth * FRAME_HEIGHT,
        width: Math.max((frame.ms / root.ms) * plot.width - 1, 0.5),
        height: FRAME_HEIGHT - 1,
    });
    const shapes = new Shapes();
    for (const frame of frames) shapes.box(color(FRAME_COLORS[frame.kind]), boxOf(frame));
    plot.add(shapes.draw("cells"));
    for (const frame of frames) {
        const box = boxOf(frame);
        const letters = Math.floor((box.width - 8) / LETTER_WIDTH);
        const timed = `${frame.name}  ${brief(frame.ms, 3)} ms`;
        const label = timed.length <= letters ? timed : shorten(frame.name, letters);
        if (letters >= 5) plot.text(box.x + 4, box.y + FRAME_HEIGHT / 2, "start", label, "name");
    }
    plot.onHover((share, y) => {
        const [depth, ms] = [plot.rowAt(y, depths), share * root.ms];
        const frame = frames.find(
            each => each.depth === depth && each.start <= ms && ms < each.start + each.ms,
        );
        if (!frame) return undefined;
        const text = factsText({
            name: frame.name,
            ms: frame.ms,
            share: `${brief((100 * frame.ms) / root.ms, 3)}%`,
        });
        return {text, box: boxOf(frame)};
    });
    const kinds = ["module", "call"].filter(kind => frames.some(frame => frame.kind === kind));
    return {plot, legend: kinds.map(kind => swatch(color(kind), kind))};
}
