// javascript.mjs scan LOG | calls: times our module beside bson, and prints the medians as JSON.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { ObjectId, scan } from "../bindings/javascript/objectid.js";

/** @type {typeof import("bson")} */
const bson = createRequire(new URL("../build/node/", import.meta.url))("bson");

const BATCH = 4096;

/**
 * Runs the cases in turns, and gives each one's median in nanoseconds.
 * @param {(() => unknown)[]} cases
 * @param {number} rounds
 */
function race(cases, rounds) {
    const times = cases.map(() => new Float64Array(rounds));
    for (let round = 0; round < rounds; round++) {
        cases.forEach((run, index) => {
            const start = process.hrtime.bigint();
            run();
            times[index][round] = Number(process.hrtime.bigint() - start);
        });
    }
    return times.map((all) => all.sort()[rounds >> 1]);
}

/** @param {string} text */
function scanByPattern(text) {
    return (text.match(/\b[0-9a-f]{24}\b/gi) ?? []).map((hex) => new bson.ObjectId(hex));
}

/** @param {string} path */
function timeScans(path) {
    const bytes = readFileSync(path);
    const text = bytes.toString();
    assert.equal(scan(text).join(), scanByPattern(text).join());
    const rounds = Number(process.env.BENCH_ROUNDS || 7);
    return {
        "a string": race([() => scan(text), () => scanByPattern(text)], rounds),
        "a Buffer": race([() => scan(bytes), () => scanByPattern(bytes.toString())], rounds),
    };
}

/** Each case has a loop of its own, so that the engine inlines its call as in a user's program. */
function timeCalls() {
    const texts = Array.from({ length: BATCH }, () => randomBytes(12).toString("hex"));
    const ours = texts.map((text) => new ObjectId(text));
    const theirs = texts.map((text) => new bson.ObjectId(text));
    const calls = {
        "new ObjectId()": [
            () => texts.map(() => new ObjectId()),
            () => texts.map(() => new bson.ObjectId())],
        "newMany(4096)": [
            () => ObjectId.newMany(BATCH),
            () => texts.map(() => new bson.ObjectId())],
        "new ObjectId(text)": [
            () => texts.map((text) => new ObjectId(text)),
            () => texts.map((text) => new bson.ObjectId(text))],
        "isValid(text)": [
            () => texts.map((text) => ObjectId.isValid(text)),
            () => texts.map((text) => bson.ObjectId.isValid(text))],
        "toHexString()": [
            () => ours.map((id) => id.toHexString()),
            () => theirs.map((id) => id.toHexString())],
        "getTimestamp()": [
            () => ours.map((id) => id.getTimestamp()),
            () => theirs.map((id) => id.getTimestamp())],
        "equals(id)": [
            () => ours.map((id) => id.equals(ours[0])),
            () => theirs.map((id) => id.equals(theirs[0]))],
    };
    return Object.fromEntries(Object.entries(calls).map(([name, cases]) =>
        [name, race(cases, 301).map((nanoseconds) => nanoseconds / BATCH)]));
}

const [job, path] = process.argv.slice(2);
console.log(JSON.stringify(job === "scan" ? timeScans(path) : timeCalls()));
