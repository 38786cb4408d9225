// Writes times and counts, and reads a wall clock. A time is a Unix second.

export const DAY = 86400;
export const LOCAL_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
    ["year", 365.25 * DAY], ["month", 30.4375 * DAY], ["day", DAY], ["hour", 3600], ["minute", 60],
];

/** @param {number} count */
export function countText(count) {
    return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * How many seconds the local clock is ahead of UTC.
 * @param {number} time
 */
export function offsetAt(time) {
    // getTimezoneOffset drops the seconds that some offsets had until 1972.
    const date = new Date(time * 1000);
    const wall = Date.UTC(date.getFullYear(), date.getMonth(), date.getDate(),
        date.getHours(), date.getMinutes(), date.getSeconds());
    return wall / 1000 - time;
}

/** @param {number} time */
export function utcText(time) {
    return new Date(time * 1000).toISOString().replace(".000", "");
}

/** @param {number} time */
export function localText(time) {
    const offset = offsetAt(time);
    const size = utcText(Math.abs(offset)).slice(11, offset % 60 ? 19 : 16);
    return utcText(time + offset).replace("Z", (offset < 0 ? "-" : "+") + size);
}

/** @param {number} time */
export function spokenText(time) {
    return new Date(time * 1000).toLocaleString("en-GB", { dateStyle: "full", timeStyle: "long" });
}

/** @param {number} time */
export function ageText(time) {
    const ahead = time - Math.floor(Date.now() / 1000);
    if (ahead === 0) return "just now";
    const [unit, size] = UNITS.find(([, length]) => Math.abs(ahead) >= length) ?? ["second", 1];
    const span = counted(Math.floor(Math.abs(ahead) / size), unit);
    return ahead < 0 ? `${span} ago` : `${span} in the future`;
}

/**
 * The times at which the local clock shows `wall`, in order: none if it skips that, two if it
 * repeats it.
 * @param {number} wall the clock's reading, taken as UTC
 */
export function timesShowing(wall) {
    const offsets = new Set([offsetAt(wall - DAY), offsetAt(wall + DAY)]);
    return [...offsets].map((offset) => wall - offset)
        .filter((time) => time + offsetAt(time) === wall);
}
