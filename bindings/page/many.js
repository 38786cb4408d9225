// Shows many ids. The list has pages, so the document stays small however long the log is.
import { copyOnClick, showRows } from "./copy.js";
import { control, element, make, say } from "./dom.js";
import { showOne } from "./one.js";
import { countText, localText, utcText } from "./time.js";
import { showTimeline } from "./timeline.js";

/** @typedef {import("../javascript/objectid.js").ObjectId} ObjectId */

const PAGE_LENGTH = 20;
const order = control("order", HTMLSelectElement);

/** @type {ObjectId[]} */
let pasted = [];
/** @type {ObjectId[]} */
let listed = [];
let first = 0;

/** @param {ObjectId} id */
function makeRow(id) {
    const button = make("button", id.toHexString());
    button.addEventListener("click", () => {
        showOne(id);
        element("one").focus();
    });
    const cells = [button, utcText(id.seconds), localText(id.seconds)];
    return make("tr", ...cells.map((cell) => make("td", cell)));
}

/** @param {number} start */
function showPage(start) {
    if (start < 0 || start >= listed.length) return;
    first = start;
    const end = Math.min(first + PAGE_LENGTH, listed.length);
    element("list").replaceChildren(...listed.slice(first, end).map(makeRow));
    say("shown", `${countText(first + 1)}–${countText(end)} of ${countText(listed.length)}`);
    // A button that is truly disabled would drop the keyboard's focus.
    element("previous").setAttribute("aria-disabled", String(first === 0));
    element("next").setAttribute("aria-disabled", String(end === listed.length));
    element("pager").hidden = listed.length <= PAGE_LENGTH;
}

function showList() {
    listed = order.value === "pasted" ? pasted : [...pasted].sort((a, b) => a.compare(b));
    if (order.value === "newest") listed.reverse();
    showPage(0);
}

/** @param {ObjectId[]} ids two or more, all different */
export function showMany(ids) {
    const oldest = ids.reduce((a, b) => (a.compare(b) < 0 ? a : b));
    const newest = ids.reduce((a, b) => (a.compare(b) < 0 ? b : a));
    showRows("extremes", [
        ["Oldest", oldest.toHexString(), utcText(oldest.seconds)],
        ["Newest", newest.toHexString(), utcText(newest.seconds)],
    ]);
    showTimeline(ids.map((id) => id.seconds), oldest.seconds, newest.seconds);
    pasted = ids;
    showList();
    element("many").hidden = false;
}

export function startMany() {
    order.addEventListener("change", showList);
    element("previous").addEventListener("click", () => showPage(first - PAGE_LENGTH));
    element("next").addEventListener("click", () => showPage(first + PAGE_LENGTH));
    copyOnClick(element("copy-found"), () => listed.map((id) => id.toHexString()).join("\n"));
}
