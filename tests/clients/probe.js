// Appended to a report by test_browser.py. It uses each figure as a reader would, and replaces the
// page by what it saw, as JSON.
{
    const tip = document.getElementById("tip");

    // The tips of the first few shapes of each colour, each with that colour.
    function tipsOf(picture) {
        picture.scrollIntoView({block: "center"});
        const tips = {};
        for (const path of picture.querySelectorAll("g path")) {
            const corners = [...path.getAttribute("d").matchAll(/M([^,]+),([\d.]+)/g)];
            for (const [, x, y] of corners.slice(0, 5)) {
                const inside = new DOMPoint(Number(x) + 2, Number(y) + 2);
                const {x: clientX, y: clientY} = inside.matrixTransform(picture.getScreenCTM());
                const shape = document.elementFromPoint(clientX, clientY);
                const move = new PointerEvent("pointermove", {clientX, clientY, bubbles: true});
                shape.dispatchEvent(move);
                if (shape === path && !tip.hidden) tips[tip.textContent] = path.style.fill;
            }
        }
        return tips;
    }

    function viewsOf(figure) {
        const count = Math.max(1, figure.querySelectorAll("button").length);
        return Array.from({length: count}, (_, i) => {
            figure.querySelectorAll("button")[i]?.click();
            return figure.querySelector("svg").outerHTML;
        });
    }

    const seen = {text: document.body.innerText, overflows: document.body.scrollWidth > innerWidth};
    seen.alarms = Array.from(document.querySelectorAll("nav .alarm"), link => link.textContent);
    seen.figures = {};
    for (const figure of document.querySelectorAll("figure:has(svg)")) {
        const title = `${figure.closest("section").querySelector("h2").textContent}: ` +
                      figure.querySelector("h3").textContent;
        const tips = hovered.includes(title) ? tipsOf(figure.querySelector("svg")) : {};
        seen.figures[title] = {tips, views: viewsOf(figure)};
    }
    document.documentElement.textContent = JSON.stringify({...seen, troubles});
}
