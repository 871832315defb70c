// What the reader has chosen. It lives in the address, by name, so that a link can be passed on:
// #at=maps&metric=grad_reduced&view=value. `at` is the id of the element to scroll to.
import {html} from "./dom.js";

let address = new URLSearchParams(location.hash.slice(1));
const liveParts = new Set();

export const chosen = key => address.get(key);
export const chosenNumber = key => (address.has(key) ? Number(address.get(key)) : null);

// A change to null forgets its key.
function addressWith(changes) {
    const changed = new URLSearchParams(address);
    for (const [key, value] of Object.entries(changes)) {
        if (value === null || value === undefined) changed.delete(key);
        else changed.set(key, value);
    }
    return `#${changed}`;
}

// Calls `update` whenever what `inputs` gives has changed. All else on the page stays as it is, and
// so does the keyboard's focus.
export function live(element, inputs, update) {
    liveParts.add({element, inputs, update, last: undefined});
    return element;
}

// A part that an update adds is reached in the same pass.
export function refresh() {
    address = new URLSearchParams(location.hash.slice(1));
    for (const part of liveParts) {
        if (!part.element.isConnected) {
            liveParts.delete(part);
            continue;
        }
        const inputs = JSON.stringify(part.inputs());
        if (inputs !== part.last) part.update(part.element);
        part.last = inputs;
    }
}

export function choose(changes) {
    history.replaceState(null, "", addressWith(changes));
    refresh();
}

export function goToAddress() {
    refresh();
    const target = document.getElementById(chosen("at"));
    if (!target) return;
    if (target.matches("details")) target.open = true;
    refresh();
    target.tabIndex = -1;
    target.focus({preventScroll: true});
    target.scrollIntoView();
}

// A link to the present address with `changes`. Without `at` among them, the page does not move.
export function link(changes, ...children) {
    const anchor = html("a", {}, children);
    const target = () => addressWith(changes);
    anchor.addEventListener("click", event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        history.pushState(null, "", target());
        if (changes.at) goToAddress();
        else refresh();
    });
    return live(anchor, target, () => anchor.setAttribute("href", target()));
}

// The option that is chosen under `key`, or else the first.
export const optionOf = (key, options) =>
    options.find(option => option === chosen(key)) ?? options[0];

// A button for each option. `current` and `changes` serve a choice that is not simply one key.
export function choices({key, options, labelOf = String, current, changes}) {
    const buttonFor = option => {
        const button = html("button", {type: "button", value: option}, labelOf(option));
        const isPressed = () => option === (current ? current() : optionOf(key, options));
        button.addEventListener("click", () => choose({[key]: option, ...changes}));
        return live(button, isPressed, () => button.setAttribute("aria-pressed", isPressed()));
    };
    return html(
        "span",
        {class: "choices", role: "group", "aria-label": key},
        options.map(buttonFor),
    );
}
