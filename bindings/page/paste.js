// The box that takes an id or a log, from the keyboard, the clipboard, a file or the address.
import { control, element, say } from "./dom.js";
import { readFiles } from "./files.js";
import { showMany } from "./many.js";
import { showOne } from "./one.js";
import { read } from "./reading.js";
import { counted } from "./time.js";

const EXAMPLE = "ObjectId('507f1f77bcf86cd799439011')";
const INVITATION = "Hex, ObjectId('…'), {\"$oid\": …}, a URL, bytes or a UUID";

// A browser takes seconds to lay out megabytes in a text box, so longer texts stay out of it.
const LONGEST_SHOWN = 50_000;

const box = control("text", HTMLTextAreaElement);

function textOfAddress() {
    // Unlike decodeURIComponent, this decodes a stray % without throwing.
    const query = new URLSearchParams(`text=${location.hash.slice(1).replaceAll("&", "%26")}`);
    return query.get("text") ?? "";
}

/** @param {string} text */
function answer(text) {
    const { ids, verdict } = text.trim() ? read(text) : { ids: [], verdict: "" };
    const isBad = verdict !== "" && ids.length === 0;
    say("verdict", verdict, isBad);
    box.setAttribute("aria-invalid", String(isBad));
    // The box stands empty for a long text, which a stray key must not replace.
    box.readOnly = text.length > LONGEST_SHOWN;
    box.placeholder = box.readOnly
        ? `Read ${counted(text.length, "character")}, too many to show. Paste or Clear to replace.`
        : INVITATION;
    if (location.hash && text !== textOfAddress()) {
        history.replaceState(null, "", location.href.split("#")[0]);
    }

    element("one").hidden = element("many").hidden = true;
    if (ids.length > 1) showMany(ids);
    else if (ids[0]) showOne(ids[0]);
}

/** @param {string} text */
function enter(text) {
    box.value = text.length > LONGEST_SHOWN ? "" : text;
    answer(text);
}

/** @param {ClipboardEvent} event */
function takeLongPaste(event) {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (!text || (text.length <= LONGEST_SHOWN && !box.readOnly)) return;
    event.preventDefault();
    enter(box.value.slice(0, box.selectionStart) + text + box.value.slice(box.selectionEnd));
}

/** @param {DragEvent} event */
function admitFile(event) {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
}

/** @param {DragEvent} event */
async function takeDroppedFiles(event) {
    const files = [...event.dataTransfer?.files ?? []];
    if (files.length === 0) return;
    event.preventDefault();
    try {
        enter(await readFiles(files));
    } catch (error) {
        enter("");
        say("verdict", /** @type {Error} */ (error).message, true);
    }
}

export function startPaste() {
    box.addEventListener("paste", takeLongPaste);
    box.addEventListener("input", () => {
        if (box.value.length > LONGEST_SHOWN) enter(box.value);
        else answer(box.value);
    });
    element("example").addEventListener("click", () => enter(EXAMPLE));
    element("clear").addEventListener("click", () => {
        enter("");
        box.focus();
    });
    window.addEventListener("dragover", admitFile);
    window.addEventListener("drop", takeDroppedFiles);
    window.addEventListener("hashchange", () => enter(textOfAddress()));
    enter(textOfAddress());
}
