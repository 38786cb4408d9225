// The box that takes an id or a log, from the keyboard, the clipboard, a file or the address.
import { control, element, say } from "./dom.js";
import { showMany } from "./many.js";
import { showOne } from "./one.js";
import { read } from "./reading.js";
import { counted } from "./time.js";

const EXAMPLE = "ObjectId('507f1f77bcf86cd799439011')";
const INVITATION = "Hex, ObjectId('…'), {\"$oid\": …}, a URL, bytes or a UUID";

// A browser takes seconds to lay out megabytes in a text box, so longer texts stay out of it.
const LONGEST_SHOWN = 50_000;
const LARGEST_FILE_MB = 100;

const box = control("text", HTMLTextAreaElement);

/** @param {string} text */
function answer(text) {
    const { ids, verdict } = text.trim() ? read(text) : { ids: [], verdict: "" };
    const isBad = verdict !== "" && ids.length === 0;
    say("verdict", verdict, isBad);
    box.setAttribute("aria-invalid", String(isBad));
    box.placeholder = text.length > LONGEST_SHOWN
        ? `Read ${counted(text.length, "character")}, too many to show. Type or paste to replace.`
        : INVITATION;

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
    if (text.length <= LONGEST_SHOWN) return;
    event.preventDefault();
    enter(box.value.slice(0, box.selectionStart) + text + box.value.slice(box.selectionEnd));
}

/** @param {DragEvent} event */
function admitFile(event) {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
}

/** @param {DragEvent} event */
async function takeDroppedFile(event) {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    const text = file.size <= LARGEST_FILE_MB * 1e6 ? await file.text().catch(() => null) : null;
    enter(text ?? "");
    if (text !== null) return;
    say("verdict", `Cannot read ${file.name}. Drop a file of up to ${LARGEST_FILE_MB} MB.`, true);
}

function readAddress() {
    // Unlike decodeURIComponent, this decodes a stray % without throwing.
    const query = new URLSearchParams(`text=${location.hash.slice(1).replaceAll("&", "%26")}`);
    enter(query.get("text") ?? "");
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
    window.addEventListener("drop", takeDroppedFile);
    window.addEventListener("hashchange", readAddress);
    readAddress();
}
