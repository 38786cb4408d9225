// The tarball of npm pack, installed outside the checkout, with the examples of docs/javascript.md.
// In an example, the comment after a console.log is what it prints.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { ROOT, fetched, launchChromium, readSource } from "./support.mjs";

const project = fs.mkdtempSync(join(tmpdir(), "objectid-"));
after(() => fs.rmSync(project, { recursive: true }));

const inCheckout = (path) => fileURLToPath(new URL(path, ROOT));

function run(program, ...words) {
    const done = spawnSync(program, words, { cwd: project, encoding: "utf8" });
    assert.equal(done.status, 0, done.stdout + done.stderr);
    return done.stdout;
}

function examples(language) {
    const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms");
    const found = [...readSource("docs/javascript.md").matchAll(block)].map(([, code]) => ({
        code,
        output: [...code.matchAll(/console\.log\(.*; +\/\/ (.*)/g)].map(([, line]) => line),
    }));
    assert.ok(found.length > 0 && found.every(({ output }) => output.length > 0));
    return found;
}

test("the tarball has the library's version, and installs with no dependency", () => {
    const [, version] = readSource("include/objectid.h").match(/OBJECTID_VERSION "(.*)"/);
    fs.writeFileSync(join(project, "package.json"), "{}");
    run("npm", "pack", inCheckout("bindings/javascript"));
    run("npm", "install", "--offline", "--no-audit", `./objectid-${version}.tgz`);

    const modules = join(project, "node_modules");
    assert.deepEqual(fs.readdirSync(modules), [".package-lock.json", "objectid"]);
    assert.deepEqual(fs.readdirSync(join(modules, "objectid"), { recursive: true }).sort(),
        ["LICENSE", "core.js", "objectid.js", "package.json", "types", "types/objectid.d.ts"]);
    fs.symlinkSync(inCheckout("build/node/node_modules/bson"), join(modules, "bson"));
});

test("the examples run in Node", () => {
    for (const { code, output } of examples("js")) {
        const printed = run(process.execPath, "--input-type=module", "--eval", code);
        assert.deepEqual(printed.trimEnd().split("\n"), output);
    }
});

test("the example runs in Chromium", async (context) => {
    const [{ code, output }] = examples("html");
    const server = createServer(({ url }, response) => {
        const isScript = url.endsWith(".js");
        response.setHeader("Content-Type", isScript ? "text/javascript" : "text/html");
        response.end(isScript ? fs.readFileSync(project + url) : code);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    context.after(() => server.close());
    const browser = await launchChromium();
    context.after(() => browser.close());

    const page = await browser.newPage();
    const printed = [];
    page.on("console", (message) => message.type() === "log" && printed.push(message.text()));
    page.on("pageerror", (error) => printed.push(error.message));
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    assert.deepEqual(printed, output);
});

test("the declarations pass tsc --strict, and refuse misuse", () => {
    fs.copyFileSync(inCheckout("tests/javascript/consumer.mts"), join(project, "consumer.mts"));
    run(process.execPath, fetched.resolve("typescript/bin/tsc"), "--strict", "--noEmit",
        "--module", "nodenext", "--lib", "es2022", "consumer.mts");
});
