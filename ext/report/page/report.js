// Puts the page together. The Makefile joins these modules into one script, so the names at their
// top level must differ, and none may use another's before showReport is called.
import {data} from "./base/data.js";
import {html} from "./base/dom.js";
import {figureIfAny, section} from "./base/figure.js";
import {choices, goToAddress, link, live, optionOf, refresh} from "./base/state.js";
import {hideTooltip} from "./charts/tooltip.js";
import {comparisonSection} from "./sections/comparison.js";
import {findingsSection} from "./sections/findings.js";
import {stepSection} from "./sections/inside.js";
import {lossSection} from "./sections/loss.js";
import {profileSection} from "./sections/profile.js";
import {summaryCard} from "./sections/summary.js";
import {tensorsSection} from "./sections/tensors.js";

const THEMES = ["auto", "light", "dark"];

function contentsSection() {
    return section(
        "contents",
        "Contents",
        figureIfAny({
            id: "metrics",
            title: "Metrics",
            caption: "What the figures were drawn from.",
            dataset: data.contents,
        }),
        figureIfAny({
            id: "load-warnings",
            title: "Warnings of the load",
            caption: "Input that was refused, cut short or skipped, up to 100 cases.",
            dataset: data.warnings,
        }),
    );
}

function followTheme() {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const isDark = () =>
        ({light: false, dark: true})[optionOf("theme", THEMES)] ?? prefersDark.matches;
    prefersDark.addEventListener("change", refresh);
    live(document.documentElement, isDark, root => root.classList.toggle("dark", isDark()));
}

function pageFooter() {
    const command = html("code", {}, `trenddb sql ${data.path || "DB"}`);
    const text = html(
        "span",
        {},
        "Made by trenddb. To run a figure's SQL, paste it into ",
        command,
    );
    return html("footer", {}, text, choices({key: "theme", options: THEMES}));
}

export function showReport() {
    const selection = [data.ranks && `ranks ${data.ranks}`, data.steps && `steps ${data.steps}`];
    const title = [data.title, ...selection].filter(Boolean).join(", ");
    document.title = `${title} · trenddb`;
    followTheme();

    const makers = [
        lossSection,
        comparisonSection,
        findingsSection,
        tensorsSection,
        profileSection,
        stepSection,
        contentsSection,
    ];
    const sections = makers.map(make => make()).filter(each => each?.querySelector(".card"));
    const menu = sections.map(each => link({at: each.id}, each.querySelector("h2").textContent));
    document.body.append(
        html("header", {}, html("h1", {}, title), html("nav", {}, menu)),
        html("main", {}, summaryCard(), sections),
        pageFooter(),
    );
    addEventListener("resize", refresh);
    addEventListener("hashchange", goToAddress);
    addEventListener("scroll", hideTooltip);
    goToAddress();
}
