// The entry point in Node, where ids take the class of the application's own driver.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import process from "node:process";

import { useDriver } from "./objectid.js";

export * from "./objectid.js";

// Each package depends on the next. Mongoose is first, since it alone tests an id's class.
const CHAINS = [["mongoose", "mongodb", "bson"], ["mongodb", "bson"], ["bson"]];

/**
 * Follows a chain of packages to its last, and loads only that one.
 * @param {string} start a file's path or URL
 * @param {string[]} chain
 */
function loadLast(start, chain) {
    try {
        const path = chain.reduce((from, name) => createRequire(from).resolve(name), start);
        return createRequire(start)(path);
    } catch (error) {
        if (/** @type {{ code?: string }} */ (error).code === "MODULE_NOT_FOUND") return undefined;
        throw error;
    }
}

function findBson() {
    // A linked or hoisted package does not see the application's packages, so the search starts at
    // the program, which may be named by its folder. A bundle may have no import.meta.url.
    const program = resolve(process.argv[1] ?? ".", "index.js");
    for (const start of [program, import.meta.url ?? program]) {
        for (const chain of CHAINS) {
            const bson = loadLast(start, chain);
            if (bson) return bson;
        }
    }
    return undefined;
}

const found = findBson();
if (found) useDriver(found);
