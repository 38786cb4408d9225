// The tarball of npm pack, installed outside the checkout, with the examples of docs/javascript.md.
// In an example, the comment after a console.log is what it prints.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { ID, ROOT, fetched, inCheckout, launchChromium, readSource, runIn } from "./support.mjs";

const project = fs.mkdtempSync(join(tmpdir(), "objectid-"));
after(() => fs.rmSync(project, { recursive: true }));

const run = (...words) => runIn(project, ...words);
const [, version] = readSource("include/objectid.h").match(/OBJECTID_VERSION "(.*)"/);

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
    fs.writeFileSync(join(project, "package.json"), "{}");
    run("npm", "pack", inCheckout("bindings/javascript"));
    run("npm", "install", "--offline", "--no-audit", `./objectid-${version}.tgz`);

    const modules = join(project, "node_modules");
    assert.deepEqual(fs.readdirSync(modules), [".package-lock.json", "objectid"]);
    assert.deepEqual(fs.readdirSync(join(modules, "objectid"), { recursive: true }).sort(),
        ["LICENSE", "archive.js", "core.js", "models.js", "node.js", "objectid.d.ts", "objectid.js",
            "package.json", "testing.d.ts", "testing.js"]);
});

test("with no driver, the declarations pass tsc --strict, and refuse misuse", () => {
    fs.copyFileSync(inCheckout("tests/javascript/consumer.mts"), join(project, "consumer.mts"));
    run(process.execPath, fetched.resolve("typescript/bin/tsc"), "--strict", "--noEmit",
        "--module", "nodenext", "--lib", "es2022", "consumer.mts");
});

test("it installs from git, and from the folder of a fresh clone", (context) => {
    if (!fs.existsSync(inCheckout(".git"))) return context.skip("this is not a clone");
    const clone = join(project, "clone");
    run("git", "clone", "--quiet", inCheckout("."), clone);
    for (const source of [`git+${ROOT.href.slice(0, -1)}`, clone]) {
        const application = fs.mkdtempSync(join(tmpdir(), "objectid-"));
        context.after(() => fs.rmSync(application, { recursive: true }));
        fs.writeFileSync(join(application, "package.json"), "{}");
        runIn(application, "npm", "install", "--offline", "--no-audit", source);
        const manifest = fs.readFileSync(join(application, "node_modules/objectid/package.json"));
        assert.equal(JSON.parse(manifest).version, version);

        fs.symlinkSync(inCheckout("build/node/node_modules/mongodb6"),
            join(application, "node_modules/mongodb"));
        const code = `import { ObjectId } from "objectid"; import * as driver from "mongodb";
            import { assertRefs } from "objectid/testing";
            console.log(new ObjectId("${ID}") instanceof driver.ObjectId);`;
        assert.equal(runIn(application, process.execPath, "--input-type=module", "--eval", code),
            "true\n");
    }
});

test("the examples run in Node", () => {
    for (const [name, alias] of [["bson", "bson"], ["mongodb", "mongodb8"]]) {
        const link = join(project, "node_modules", name);
        fs.symlinkSync(inCheckout(`build/node/node_modules/${alias}`), link);
    }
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
