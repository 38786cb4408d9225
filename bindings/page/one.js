// Shows one id: its parts, its time and its other forms.
import { showRows } from "./copy.js";
import { element, say } from "./dom.js";
import { UUID_MAPPINGS } from "./reading.js";
import { LOCAL_ZONE, ageText, localText, spokenText, utcText } from "./time.js";

/** @param {import("../javascript/objectid.js").ObjectId} id */
export function showOne(id) {
    const hex = id.toHexString();
    say("time-digits", hex.slice(0, 8));
    say("random-digits", hex.slice(8, 18));
    say("counter-digits", hex.slice(18));
    say("time-value", String(id.seconds));
    say("counter-value", String(parseInt(hex.slice(18), 16)));
    say("spoken", spokenText(id.seconds));
    say("age", ageText(id.seconds));
    showRows("times", [
        ["UTC", utcText(id.seconds)],
        [`Local (${LOCAL_ZONE})`, localText(id.seconds)],
        ["Unix seconds", String(id.seconds)],
    ]);
    showRows("forms", [
        ["hex", hex],
        ["shell", `ObjectId('${hex}')`],
        ["json", `{"$oid":"${hex}"}`],
        ...UUID_MAPPINGS.map((name) => /** @type {[string, string]} */ ([name, id.toUUID(name)])),
        ["base64", btoa(String.fromCharCode(...id.id)).replaceAll("+", "-").replaceAll("/", "_")],
    ]);
    element("one").hidden = false;
}
