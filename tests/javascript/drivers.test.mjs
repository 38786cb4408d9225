// The programs of drivers/, each in an application that has one version of a driver, with a server.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { fetched, inCheckout, readSource, runIn } from "./support.mjs";

const MODULES = inCheckout("build/node/node_modules");
const scratch = fs.mkdtempSync(join(tmpdir(), "objectid-"));

async function freePort() {
    const listener = createServer().listen(0, "127.0.0.1");
    await once(listener, "listening");
    const { port } = listener.address();
    await once(listener.close(), "close");
    return port;
}

async function startServer() {
    const port = await freePort();
    const server = spawn("mongod", ["--dbpath", fs.mkdtempSync(join(scratch, "data-")),
        "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket"]);
    const closed = once(server, "close");
    after(async () => {
        server.kill("SIGKILL");
        await closed;
        fs.rmSync(scratch, { recursive: true });
    });
    for await (const line of createInterface(server.stdout)) {
        if (!line.includes("Waiting for connections")) continue;
        // The tests block this process, and a log that nobody reads would block the server.
        spawn("cat", { stdio: [server.stdout, "ignore", "ignore"] });
        return `mongodb://127.0.0.1:${port}`;
    }
    throw new Error("mongod did not start");
}

/** Makes an application whose driver is one of the aliases in build/node. */
function install(name, alias) {
    const application = join(scratch, alias);
    const modules = join(application, "node_modules");
    fs.cpSync(inCheckout("tests/javascript/drivers"), application, { recursive: true });
    fs.cpSync(join(scratch, "package"), join(modules, "objectid"), { recursive: true });
    fs.symlinkSync(join(MODULES, alias), join(modules, name));
    // A bson of any version may lie beside the driver's own.
    fs.symlinkSync(join(MODULES, "bson"), join(modules, "bson"));
    return application;
}

// Otherwise the tests of a program that is run here would count as part of this run.
delete process.env.NODE_TEST_CONTEXT;

const tarball = runIn(scratch, "npm", "pack", "--silent", "--ignore-scripts",
    inCheckout("bindings/javascript"));
runIn(scratch, "tar", "xf", tarball.trim());
const uri = await startServer();

for (const [name, versions] of Object.entries({ mongodb: [6, 7, 8], mongoose: [8, 9] })) {
    for (const version of versions) {
        const application = install(name, name + version);
        const node = (...words) => runIn(application, "env",
            `MONGODB_URI=${uri}/${name}${version}`, process.execPath, ...words);

        test(`${name} ${version} takes our ids as its own, and so do its types`, () => {
            node(fetched.resolve("typescript/lib/tsc.js"), "--strict", "--skipLibCheck",
                "--module", "nodenext", "--lib", "esnext", "--typeRoots", join(MODULES, "@types"),
                "--types", "node", `${name}.mts`);
            node(`${name}.mjs`);
        });
        if (name !== "mongoose") continue;
        test(`in mongoose ${version}, an id as a filter matches no other document`, () => {
            for (const mode of ["found", "foreign", "unknown"]) node("filters.mjs", mode);
        });
        test(`the models of mongoose ${version} give rules, and assertRefs checks them`, () => {
            node("models.mjs");
        });
        if (version !== versions.at(-1)) continue;
        test("the example of docs/testing.md fails on a deleted user", () => {
            const [, code] = readSource("docs/testing.md").match(/```js\n(.*?)```/s);
            fs.writeFileSync(join(application, "users.test.mjs"), code);
            const { status, stdout } = spawnSync(process.execPath, ["--test", "users.test.mjs"], {
                cwd: application,
                env: { ...process.env, MONGODB_URI: `${uri}/docs${version}` },
                encoding: "utf8",
            });
            assert.equal(status, 1);
            assert.match(stdout, /posts\.author -> users\s+dangling +ObjectId/);
        });
    }
}
