// Says why the page cannot start. It is loaded before the core, which may throw as it loads.
import { element, say } from "./dom.js";

/** @param {ErrorEvent} event */
function explain({ error, message }) {
    const lacksSupport = !globalThis.WebAssembly || error instanceof WebAssembly.CompileError;
    say("failure", lacksSupport
        ? "This page needs WebAssembly with SIMD, which this browser lacks or has turned off."
        : `This page could not start. ${message}`, true);
    element("failure").hidden = false;
    for (const card of document.querySelectorAll("section")) card.hidden = true;
}

window.addEventListener("error", explain);

export function markStarted() {
    window.removeEventListener("error", explain);
}
