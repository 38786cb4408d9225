// Copy buttons, and rows of values that have one.
import { element, make, say } from "./dom.js";

const FEEDBACK_MILLISECONDS = 1500;

/**
 * The older way to copy, for where a browser withholds the Clipboard API.
 * @param {string} text
 */
function copyByCommand(text) {
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
        event.clipboardData?.setData("text/plain", text);
        event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
}

/** @param {string} text */
async function copy(text) {
    try {
        await navigator.clipboard.writeText(text);
        return true;
    } catch {
        return copyByCommand(text);
    }
}

/**
 * @param {HTMLElement} button
 * @param {() => string} text
 */
export function copyOnClick(button, text) {
    const label = button.textContent;
    button.addEventListener("click", async () => {
        const copied = await copy(text());
        button.textContent = copied ? "Copied" : "Failed";
        say("announcement", copied ? "Copied" : "The browser refused to copy");
        setTimeout(() => {
            button.textContent = label;
            say("announcement", "");
        }, FEEDBACK_MILLISECONDS);
    });
}

/**
 * @param {string} id of a description list
 * @param {[name: string, value: string, aside?: string][]} rows a button copies only the value
 */
export function showRows(id, rows) {
    element(id).replaceChildren(...rows.map(([name, value, aside]) => {
        const button = make("button", "Copy");
        button.setAttribute("aria-label", `Copy ${name}`);
        copyOnClick(button, () => value);
        const shown = make("dd", make("code", value));
        if (aside) shown.append(" ", make("small", aside));
        return make("div", make("dt", name), shown, make("dd", button));
    }));
}
