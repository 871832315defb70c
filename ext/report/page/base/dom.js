// Making elements. The run's text only ever becomes a text node or the value of an attribute.

export function setAttributes(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
}

// Children may be nested in arrays. Those that are null, undefined or false are left out.
export function fill(element, ...children) {
    const isWanted = child => child !== null && child !== undefined && child !== false;
    element.replaceChildren(...children.flat(Infinity).filter(isWanted));
    return element;
}

export function html(tag, attributes, ...children) {
    return fill(setAttributes(document.createElement(tag), attributes), children);
}

export function svg(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    return fill(setAttributes(element, attributes), children);
}
