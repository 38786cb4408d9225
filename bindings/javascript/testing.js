// objectid/testing: runs `oid refs` on the documents of a handle. testing.d.ts has the contract.
import { AssertionError } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";

import { archiveOf } from "./archive.js";
import { collectionOf, rulesOf } from "./models.js";

export { rulesOf };

const HOW_TO_INSTALL = `\
The program oid is not on the PATH. To install it, run this in a clone of objectid:
    cmake -S . -B build/install && cmake --build build/install -j
    sudo cmake --install build/install && sudo ldconfig
The clone's docs/install.md lists the packages that this needs.`;

// The report ends in commands, which name a pipe and a file that are gone by then.
const ADVICE = "\nWhat to run next\n";

// Most paths of the models are absent from a test's documents, and none is misspelt.
const SPELLING_WARNING = /\nWarning: .*; check its spelling\.\n/g;

export class OidError extends Error {
    name = "OidError";
}

/**
 * Stops early if oid does, whose status and message then say why.
 * @param {import("node:stream").Writable} stdin
 * @param {AsyncIterable<Uint8Array>} chunks
 */
async function feed(stdin, chunks) {
    stdin.on("error", () => {});
    try {
        for await (const chunk of chunks) {
            if (await new Promise((resolve) => stdin.write(chunk, resolve))) return;
        }
    } finally {
        stdin.end();
    }
}

/**
 * @param {string[]} options
 * @param {AsyncIterable<Uint8Array>} archive
 */
async function runRefs(options, archive) {
    const oid = spawn("oid", ["refs", "--allow-empty", ...options, "-"],
        { env: { ...process.env, NO_COLOR: "1" } });
    await once(oid, "spawn").catch((error) => {
        throw error.code === "ENOENT" ? new OidError(HOW_TO_INSTALL) : error;
    });
    const [[code, signal], output, errors] = await Promise.all(
        [once(oid, "close"), text(oid.stdout), text(oid.stderr), feed(oid.stdin, archive)]);
    return { status: code ?? signal, output, errors };
}

/** @param {import("./testing.js").Db | import("./testing.js").MongooseConnection} handle */
async function open(handle) {
    const given = Object(handle);
    if ("databaseName" in given) return { db: given, models: [], rules: [] };
    if (!("asPromise" in given)) {
        throw new TypeError("assertRefs takes a driver's Db, such as client.db(), "
            + "or a Mongoose connection, such as mongoose.connection");
    }
    await given.asPromise();
    if (!given.db) throw new OidError("The Mongoose connection is not open.");
    return { db: given.db, models: Object.values(given.models), rules: rulesOf(given) };
}

/**
 * @param {import("./testing.js").Db | import("./testing.js").MongooseConnection} handle
 * @param {import("./testing.js").Options} options
 */
export async function assertRefs(handle, { rules = [], exclude = [], strict = false } = {}) {
    const { db, models, rules: ofModels } = await open(handle);
    const isFile = typeof rules === "string";
    const lists = { "rulesOf(connection)": ofModels, rules: isFile ? [] : rules };
    const excluded = [exclude].flat();

    const folder = await mkdtemp(join(tmpdir(), "objectid-"));
    try {
        // Unlike a --ref, a rule in a file may fit nothing, as many do in a test's small database.
        const files = await Promise.all(Object.entries(lists).map(async ([name, lines]) => {
            await writeFile(join(folder, name), lines.join("\n"));
            return join(folder, name);
        }));
        if (isFile) files.push(rules);
        const { status, output, errors } = await runRefs([
            ...files.map((file) => `--refs=${file}`),
            ...excluded.map((name) => `--exclude=${name}`),
            ...(strict ? ["--strict"] : []),
        ], archiveOf(db, excluded, models.map(collectionOf)));
        if (status === 0) return;

        const [whole] = output.split(ADVICE);
        const report = (models.length > 0 ? whole.replace(SPELLING_WARNING, "") : whole)
            + errors.replaceAll(join(folder, "/"), "");
        if (status !== 1) throw new OidError(`oid ended with status ${status}.\n${report.trim()}`);
        throw new AssertionError({ message: report.trim(), stackStartFn: assertRefs });
    } finally {
        await rm(folder, { recursive: true });
    }
}
