// Draws how many ids were made when, in bars of a round length.
import { element, make, say } from "./dom.js";
import { DAY, counted, utcText } from "./time.js";

const MOST_BARS = 72;

/** @type {[unit: string, seconds: number, multiples: number[]][]} */
const UNITS = [
    ["second", 1, [1, 2, 5, 15, 30]],
    ["minute", 60, [1, 2, 5, 15, 30]],
    ["hour", 3600, [1, 2, 6, 12]],
    ["day", DAY, [1, 2, 7, 14, 30, 90, 180, 365]],
];
const STEPS = UNITS.flatMap(([unit, seconds, multiples]) =>
    multiples.map((count) => ({ name: counted(count, unit), seconds: count * seconds })));
const LONGEST_STEP = { name: "730 days", seconds: 730 * DAY };

/**
 * @param {number[]} times
 * @param {number} oldest
 * @param {number} newest
 */
export function showTimeline(times, oldest, newest) {
    const step = STEPS.find(({ seconds }) => newest - oldest < seconds * MOST_BARS) ?? LONGEST_STEP;
    const start = oldest - (oldest % Math.min(step.seconds, DAY));
    /** @param {number} time */
    const barOf = (time) => Math.floor((time - start) / step.seconds);
    /** @param {number} bar */
    const startOf = (bar) => utcText(start + bar * step.seconds);

    const counts = Array.from({ length: barOf(newest) + 1 }, () => 0);
    for (const bar of times.map(barOf)) counts[bar] = (counts[bar] ?? 0) + 1;
    const peak = Math.max(...counts);

    element("timeline").replaceChildren(...counts.map((count, index) => {
        const bar = make("div");
        bar.style.height = count > 0 ? `max(2px, ${(100 * count) / peak}%)` : "0";
        bar.title = `${counted(count, "id")} from ${startOf(index)}`;
        return bar;
    }));
    element("timeline").setAttribute("aria-label",
        `The tallest bar has ${counted(peak, "id")}, from ${startOf(counts.indexOf(peak))}.`);
    say("timeline-title", `Timeline: ${step.name} a bar, ${counted(peak, "id")} at most`);
    for (const [end, bar] of Object.entries({ start: 0, end: counts.length })) {
        const [date, clock] = startOf(bar).split("T");
        say(`axis-${end}`, step.seconds < DAY ? `${date} ${clock}` : date);
    }
}
