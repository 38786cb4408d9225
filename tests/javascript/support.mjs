// What the suites share. tests/javascript/run has fetched the packages and built the module.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const ROOT = new URL("../../", import.meta.url);
export const ID = "507f1f77bcf86cd799439011";

/** Loads a package of build/node. */
export const fetched = createRequire(new URL("build/node/", ROOT));

export function inCheckout(path) {
    return fileURLToPath(new URL(path, ROOT));
}

/** Runs a program that must succeed, and gives its output. */
export function runIn(cwd, program, ...words) {
    const done = spawnSync(program, words, { cwd, encoding: "utf8" });
    assert.equal(done.status, 0, done.stdout + done.stderr);
    return done.stdout;
}

export function readSource(path) {
    return readFileSync(new URL(path, ROOT), "utf8");
}

/** Pairs of a text and its id, or "refuse". */
export const SPELLINGS = readSource("tests/data/spellings.tsv").split("\n").filter(Boolean)
    .map((line) => line.split("\t").slice(0, 2));

export function launchChromium() {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
    return fetched("playwright-core").chromium.launch({ executablePath });
}
