// Makes new ids.
import { ObjectId } from "../javascript/objectid.js";
import { copyOnClick } from "./copy.js";
import { control, element, say } from "./dom.js";
import { counted } from "./time.js";

const count = control("count", HTMLInputElement);
const made = control("made", HTMLTextAreaElement);

function makeIds() {
    made.value = ObjectId.newMany(count.valueAsNumber).map((id) => id.toHexString()).join("\n");
}

export function startMake() {
    element("make").addEventListener("submit", (event) => {
        event.preventDefault();
        makeIds();
        say("announcement", `Made ${counted(count.valueAsNumber, "id")}`);
    });
    copyOnClick(element("copy-made"), () => made.value);
    if (count.validity.valid) makeIds();
}
