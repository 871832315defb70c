// What browsers.py asks of a report. WebDriver runs this file as the body of a function.

// Moves the pointer to a place in the window, and gives the tooltip if there is one.
function pointAt(element, clientX, clientY) {
    element.dispatchEvent(new PointerEvent("pointermove", {clientX, clientY, bubbles: true}));
    return document.getElementById("tip");
}

function placeInWindow(picture, x, y) {
    return new DOMPoint(x, y).matrixTransform(picture.getScreenCTM());
}

// For each box of a colour, the tooltip at its middle.
function tipsOf(selector, fill) {
    const paths = [...document.querySelectorAll(`${selector} .cells path`)];
    const tipsOfPath = path => {
        const boxes = path.getAttribute("d").matchAll(/M([^,]+),([^h]+)h([^v]+)v([^h]+)/g);
        return Array.from(boxes, box => {
            const [x, y, width, height] = box.slice(1).map(Number);
            const middle = placeInWindow(path.ownerSVGElement, x + width / 2, y + height / 2);
            return pointAt(path, middle.x, middle.y)?.textContent;
        });
    };
    return paths.filter(path => path.style.fill === fill).flatMap(tipsOfPath);
}

// The tooltips along the edges of each picture: their number, and those that leave the window.
function tipsAtEdges() {
    const {clientWidth, clientHeight} = document.documentElement;
    const tips = [];
    for (const picture of document.querySelectorAll("svg")) {
        picture.scrollIntoView(false);
        const {left, right, top, bottom} = picture.getBoundingClientRect();
        for (const x of [(left + right) / 2, right - 20])
            for (const y of [Math.max(top, 0) + 10, bottom - 26])
                tips.push(pointAt(picture, x, y)?.getBoundingClientRect());
    }
    const isOutside = box =>
        box.left < 0 || box.top < 0 || box.right > clientWidth || box.bottom > clientHeight;
    const shown = tips.filter(Boolean);
    return {shown: shown.length, outside: shown.filter(isOutside).length};
}

// Presses every choice in turn, and gives the number of pictures and all that went wrong.
function tryAllViews() {
    const troubles = [];
    const note = event => troubles.push(event.message);
    const checkPictures = () => {
        for (const element of document.querySelectorAll("svg, svg *"))
            for (const {name, value} of element.attributes)
                if (name !== "aria-label" && /NaN|Infinity|undefined/.test(value))
                    troubles.push(element.outerHTML);
        for (const charts of document.querySelectorAll("figure .charts, [open] > .charts"))
            if (!charts.querySelector("path")) troubles.push(charts.parentNode.innerText);
    };
    const press = button => {
        button.click();
        checkPictures();
    };
    addEventListener("error", note);
    checkPictures();
    for (const tab of document.querySelectorAll(".tabs button")) {
        press(tab);
        document.querySelectorAll("#maps .choices button").forEach(press);
    }
    document.querySelectorAll("main .toolbar .choices button").forEach(press);
    removeEventListener("error", note);
    return {pictures: document.querySelectorAll("svg").length, troubles};
}

// For each element, its text, its place and some of its style.
function describe(selector) {
    return Array.from(document.querySelectorAll(selector), element => {
        const {left, right, width} = element.getBoundingClientRect();
        const {color, backgroundColor, stroke} = getComputedStyle(element);
        const text = element.innerText ?? element.textContent;
        return {text, left, right, width, color, backgroundColor, stroke};
    });
}

window.probe = {describe, tipsAtEdges, tipsOf, tryAllViews};
