// Turns two dates into queries, as `oid range` does.
import { ObjectId } from "../javascript/objectid.js";
import { showRows } from "./copy.js";
import { control, element, make, say } from "./dom.js";
import { DAY, LOCAL_ZONE, offsetAt, timesShowing, utcText } from "./time.js";

const LAST_SECOND = 2 ** 32 - 1;
const zone = control("zone", HTMLSelectElement);

/** @typedef {(year: number, month: number, day: number) => [number, number]} Period */

/** @type {Record<string, Period>} */
const PERIODS = {
    "Today": (y, m, d) => [Date.UTC(y, m, d), Date.UTC(y, m, d + 1)],
    "Yesterday": (y, m, d) => [Date.UTC(y, m, d - 1), Date.UTC(y, m, d)],
    "This month": (y, m) => [Date.UTC(y, m), Date.UTC(y, m + 1)],
    "Last month": (y, m) => [Date.UTC(y, m - 1), Date.UTC(y, m)],
};

/**
 * The period whose button filled the fields, until one of them is changed.
 * @type {Period | undefined}
 */
let chosen;

/** @param {"From" | "To"} end */
function fieldsOf(end) {
    return {
        date: control(`${end.toLowerCase()}-date`, HTMLInputElement),
        clock: control(`${end.toLowerCase()}-time`, HTMLInputElement),
    };
}

/**
 * @param {"From" | "To"} end
 * @param {number} wall
 * @param {boolean} isWholeDay
 */
function localTime(end, wall, isWholeDay) {
    const [time, again] = timesShowing(wall);
    // A day without a midnight starts when the clocks jump.
    if (isWholeDay) return time ?? wall - offsetAt(wall - DAY);
    const clocks = `${end}: the clocks in ${LOCAL_ZONE}`;
    if (time === undefined) throw new RangeError(`${clocks} skip that time.`);
    if (again !== undefined) throw new RangeError(`${clocks} show that time twice. Use UTC.`);
    return time;
}

/**
 * @param {"From" | "To"} end
 * @returns {number | undefined} the Unix second, unless this end is left open
 * @throws {RangeError} with a message for the user
 */
function readEnd(end) {
    const { date, clock } = fieldsOf(end);
    if (clock.validity.badInput) throw new RangeError(`${end}: finish the time, or clear it.`);
    if (date.validity.badInput || (clock.value && !date.value)) {
        throw new RangeError(`${end}: the date is unfinished, or there is no such day.`);
    }
    if (!date.value) return undefined;

    const wall = (date.valueAsNumber + (clock.value ? clock.valueAsNumber : 0)) / 1000;
    const time = zone.value === "utc" ? wall : localTime(end, wall, !clock.value);
    if (time >= 0 && time <= LAST_SECOND) return time;
    throw new RangeError(`${end}: ids hold times from 1970 to ${utcText(LAST_SECOND)}.`);
}

/**
 * @param {number} from
 * @param {number | undefined} to
 * @returns {[string, string][]}
 */
function queries(from, to) {
    const bounds = [{ operator: "$gte", sign: ">=", hex: ObjectId.firstAt(from).toHexString() }];
    if (to !== undefined) {
        bounds.push({ operator: "$lt", sign: "<", hex: ObjectId.firstAt(to).toHexString() });
    }
    const shell = bounds.map(({ operator, hex }) => `${operator}: ObjectId('${hex}')`);
    const json = bounds.map(({ operator, hex }) => `"${operator}":{"$oid":"${hex}"}`);
    const sql = bounds.map(({ sign, hex }) => `id ${sign} objectid('${hex}')`);
    return [
        ["mongosh", `{_id: {${shell.join(", ")}}}`],
        ["Extended JSON", `{"_id":{${json.join(",")}}}`],
        ["SQL", sql.join(" AND ")],
    ];
}

function answer() {
    try {
        const from = readEnd("From") ?? 0;
        const to = readEnd("To");
        if (to !== undefined && from > to) throw new RangeError("From is after To.");
        const end = to === undefined ? "on" : `until ${utcText(to)}`;
        say("period", from === to
            ? "This range is empty, since its end is left out. For one day, end on the next."
            : `Ids made from ${utcText(from)} ${end}.`);
        showRows("queries", queries(from, to));
    } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        say("period", error.message, true);
        showRows("queries", []);
    }
}

/** @param {Period} period */
function datesOf(period) {
    const now = Math.floor(Date.now() / 1000);
    const today = new Date((zone.value === "utc" ? now : now + offsetAt(now)) * 1000);
    return period(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate());
}

/** @param {Period} period */
function choose(period) {
    const [from, to] = [fieldsOf("From"), fieldsOf("To")];
    [from.date.valueAsNumber, to.date.valueAsNumber] = datesOf(period);
    from.clock.value = to.clock.value = "";
    chosen = period;
    answer();
}

/** @param {Period} period */
function fieldsShow(period) {
    const dates = datesOf(period);
    return [fieldsOf("From"), fieldsOf("To")].every(({ date, clock }, end) =>
        date.valueAsNumber === dates[end] && !clock.value);
}

function followFields() {
    if (chosen && !fieldsShow(chosen)) chosen = undefined;
    answer();
}

export function startRange() {
    say("local-zone", `Local (${LOCAL_ZONE})`);
    const buttons = Object.entries(PERIODS).map(([name, period]) => {
        const button = make("button", name);
        button.addEventListener("click", () => choose(period));
        return button;
    });
    element("periods").append(...buttons);
    // Today may be another date in another zone.
    zone.addEventListener("input", () => (chosen ? choose(chosen) : answer()));
    // After Back, a browser refills the fields and sends no input event.
    window.addEventListener("pageshow", () => setTimeout(followFields));
    // A half-typed date or time has no value yet, so it sends no input event.
    for (const field of element("range").querySelectorAll("input")) {
        field.addEventListener("keyup", followFields);
        field.addEventListener("input", followFields);
    }
    buttons[0]?.click();
}
