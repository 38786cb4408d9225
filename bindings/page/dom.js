// Finds and makes elements. Text only ever enters the page as a text node.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function control(id, kind) {
    const found = document.getElementById(id);
    if (!(found instanceof kind)) throw new TypeError(`the page has no ${kind.name} #${id}`);
    return found;
}

/** @param {string} id */
export function element(id) {
    return control(id, HTMLElement);
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/**
 * @param {string} id
 * @param {string} text
 * @param {boolean} [isProblem]
 */
export function say(id, text, isProblem = false) {
    element(id).textContent = text;
    element(id).classList.toggle("problem", isProblem);
}
