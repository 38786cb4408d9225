// The page, as a user meets it: from file://, in Chromium, in a zone with daylight saving.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { ID, ROOT, SPELLINGS, launchChromium } from "./support.mjs";

const PAGE = new URL("build/objectid.html", ROOT).href;

const browser = await launchChromium();
after(() => browser.close());
const requests = [];
const errors = [];

async function open(timezoneId) {
    const opened = await browser.newPage({ timezoneId, locale: "en-GB", offline: true });
    opened.setDefaultTimeout(15_000);
    opened.on("request", (request) => requests.push(request.url()));
    opened.on("pageerror", (error) => errors.push(error.message));
    opened.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await opened.goto(`${PAGE}#${ID}`);
    await opened.waitForSelector("#queries code");
    return opened;
}

const page = await open("Europe/Paris");
const values = (list, on = page) => on.locator(`#${list} code`).allTextContents();
const bound = (time) => (Date.parse(time) / 1000).toString(16).padStart(8, "0").padEnd(24, "0");

// Enters each text, all in one call for speed, and gives what the page says and shows.
function answers(texts) {
    return page.locator("#text").evaluate((box, all) => all.map((text) => {
        const find = (selector) => box.ownerDocument.querySelector(selector);
        box.value = text;
        box.dispatchEvent(new Event("input"));
        const id = find("#one").hidden ? "refuse" : find("#forms code").textContent;
        return { id, verdict: find("#verdict").textContent };
    }), texts);
}

async function pick(zone, from, to, on = page) {
    await on.selectOption("#zone", zone);
    for (const [end, moment] of Object.entries({ from, to })) {
        const [date, time = ""] = moment.split(" ");
        await on.fill(`#${end}-date`, date);
        await on.fill(`#${end}-time`, time);
    }
    return on.textContent("#period");
}

// The seconds of processor time that the page spends on an action: a busy machine adds none.
async function costOf(action) {
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    await action();
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    const { metrics } = await session.send("Performance.getMetrics");
    await session.detach();
    return metrics.find(({ name }) => name === "TaskDuration").value;
}

async function copyAndPaste(button) {
    await page.locator(button).press("Enter");
    await page.locator(button).getByText("Copied").waitFor();
    await page.locator("#clear").press("Enter");
    await page.keyboard.press("Control+V");
}

test("the address opens an id, with its parts, times and forms", async () => {
    assert.deepEqual(await page.locator(".parts [id$=digits]").allTextContents(),
        ["507f1f77", "bcf86cd799", "439011"]);
    assert.deepEqual(await values("times"),
        ["2012-10-17T21:13:27Z", "2012-10-17T23:13:27+02:00", "1350508407"]);
    assert.match(await page.textContent("#spoken"), /^Wednesday,? 17 October 2012.* 23:13:27 CEST/);
    assert.match(await page.textContent("#age"), /^\d\d years ago$/);
    assert.deepEqual(await values("forms"), [
        ID, `ObjectId('${ID}')`, `{"$oid":"${ID}"}`, "013a7092-e8d8-7bcf-a1b3-5e650e404400",
        "507f1f77-bcf8-6cd7-9943-901100000000", "00000000-507f-1f77-bcf8-6cd799439011",
        "UH8fd7z4bNeZQ5AR",
    ]);
    await page.goto(`${PAGE}#%22fffffffffbefbeffffffffff%22%`);
    await page.getByText("2106-02-07T07:28:15+01:00").waitFor();
    assert.equal((await values("forms")).at(-1), "______vvvv______");
    assert.match(await page.textContent("#age"), /in the future/);
});

test("every spelling is read, and every near miss is refused", async () => {
    const rows = [
        ...SPELLINGS,
        ["013a7092-e8d8-7bcf-a1b3-5e650e404400", ID],
        ["UUID('507F1F77-BCF8-6CD7-9943-901100000000')", ID],
        ["00000000-507f-1f77-bcf8-6cd799439011", ID],
    ];
    const shown = await answers(rows.map(([text]) => text));
    assert.deepEqual(rows.map(([text], i) => [text, shown[i].id]), rows);
});

test("a bad id's fault is named", async () => {
    const cases = [
        [`ObjectId("${ID.slice(1)}")`, /23 hex digits.*1 too few/],
        [`0x${ID}ab`, /26 hex digits.*2 too many/],
        [ID.replace("0", "O"), /Character 2 of the id, “O”/],
        [ID.replace("b", "\u200bb"), /Character 9 of the id, U\+200B/],
        ["f47ac10b-58cc-4372-a567-0e02b2c3d479", /UUID, but no id maps to it/],
        [`order_${ID.slice(1)}`, /23 hex digits.*1 too few/],
        [`GET /v1/order-${ID.slice(1)}.json 200`, /23 hex digits.*1 too few/],
        [`user${ID}`, /part of a longer word/],
        ["2024-03-01T10:15:00.123Z INFO 192.168.100.200 GET /health 200", /No id here/],
        ["ERROR trace=4bf92f3577b34da6a3ce929d0e0e4736 failed", /No id here/],
        ["hello", /No id here/],
        ["a bad feeds", /No id here/],
    ];
    const shown = await answers(cases.map(([text]) => text));
    cases.forEach(([, verdict], i) => assert.match(shown[i].verdict, verdict));
});

test("pasted markup stays text", async () => {
    await answers(["<b>507f<i>", `</textarea><b>${ID}</b> <i>${bound("2024-01-01")}</i>`]);
    assert.equal(await page.textContent("#verdict"), "Found 2 ids.");
    assert.equal(await page.locator("b, i").count(), 0);
});

test("the keyboard copies a form, with or without the Clipboard API", async () => {
    await answers([ID]);
    await copyAndPaste("[aria-label='Copy shell']");
    assert.equal(await page.inputValue("#text"), `ObjectId('${ID}')`);
    await page.evaluate("delete Navigator.prototype.clipboard");
    await copyAndPaste("[aria-label='Copy json']");
    assert.equal(await page.inputValue("#text"), `{"$oid":"${ID}"}`);
    await page.reload();
});

test("a log of 100,000 ids is summed up at once, and stays responsive", async (context) => {
    const ids = Array.from({ length: 100_000 }, (_, i) =>
        (1_700_000_000 + ((i + 5) * 7919) % 100_000).toString(16) + ID.slice(8));
    const log = [...ids, ids[0]].map((id) => `GET /orders/${id} 200\n`).join("");
    await page.locator("#clear").press("Enter");
    await page.evaluate((text) => globalThis.navigator.clipboard.writeText(text), log);
    const pasting = await costOf(() => page.keyboard.press("Control+V"));
    assert.equal(await page.textContent("#verdict"), "Found 100,000 ids, not counting 1 repeat.");
    assert.deepEqual(await values("extremes"),
        ["6553f100bcf86cd799439011", "6555779fbcf86cd799439011"]);
    assert.deepEqual(await page.locator("#extremes small").allTextContents(),
        ["2023-11-14T22:13:20Z", "2023-11-16T01:59:59Z"]);
    const bars = await page.locator("#timeline div")
        .evaluateAll((all) => all.map((bar) => bar.title));
    assert.equal(bars[0], "1,000 ids from 2023-11-14T22:00:00Z");
    assert.equal(await page.textContent("#axis-start"), "2023-11-14 22:00:00Z");
    assert.equal(bars.reduce((sum, bar) => sum + parseInt(bar.replace(",", "")), 0), 100_000);
    assert.equal(await page.inputValue("#text"), "");
    await page.keyboard.type("x");
    await page.keyboard.press("Backspace");
    assert.match(await page.textContent("#verdict"), /^Found 100,000 ids/);
    assert.ok(await page.locator("*").count() < 500);

    const paging = await costOf(() => page.locator("#next").press("Enter"));
    assert.equal(await page.locator("#list button").first().textContent(), ids[20]);
    const sorting = await costOf(() => page.selectOption("#order", "newest"));
    await page.locator("#list button").first().press("Enter");
    assert.equal((await values("forms"))[0], "6555779fbcf86cd799439011");
    await copyAndPaste("#copy-found");
    assert.equal(await page.textContent("#verdict"), "Found 100,000 ids.");
    await page.evaluate((text) => globalThis.navigator.clipboard.writeText(text), ID);
    await page.keyboard.press("Control+V");
    assert.equal(await page.inputValue("#text"), ID);

    const costs = `seconds to paste ${pasting}, to turn a page ${paging}, to sort ${sorting}`;
    context.diagnostic(costs);
    assert.ok(pasting > 0 && pasting < 2 && paging < 0.25 && sorting < 1, costs);
});

test("every dropped file is read, or the reason is given", async () => {
    const other = bound("2024-01-01");
    const tooLarge = gzipSync(Buffer.alloc(100e6 + 1), { level: 1 });
    const cases = [
        [[`${ID}\n`.repeat(3)], "Found 1 id, not counting 2 repeats."],
        [[ID, gzipSync(other), Buffer.from(`\ufeff${bound("2025-01-01")}`, "utf16le")], "3 ids."],
        [[ID, gzipSync(other).subarray(0, -4)], "Cannot read <b>1.log. It is damaged"],
        [[Buffer.concat([gzipSync(ID), gzipSync(other)])], /<b>0.log.*several gzip files joined/],
        [["PK\x03\x04"], "It is packed with zip."],
        [[tooLarge], "Drop up to 100 MB"],
    ];
    for (const [files, verdict] of cases) {
        await page.locator("h1").evaluate((heading, contents) => {
            const dataTransfer = new globalThis.DataTransfer();
            contents.forEach((base64, i) => {
                const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
                dataTransfer.items.add(new File([bytes], `<b>${i}.log`));
            });
            const drop = new globalThis.DragEvent("drop", { dataTransfer, bubbles: true });
            heading.dispatchEvent(drop);
        }, files.map((file) => Buffer.from(file).toString("base64")));
        await page.locator("#verdict").getByText(verdict).waitFor();
    }
});

test("the address keeps an id only while it is shown", async () => {
    await page.goto(`${PAGE}#${ID}`);
    await page.locator("#forms").getByText(ID, { exact: true }).waitFor();
    assert.equal(await page.evaluate("location.hash"), `#${ID}`);
    await page.fill("#text", bound("2024-01-01"));
    assert.equal(await page.evaluate("location.href"), PAGE);
});

test("after Back, the queries follow the fields", async () => {
    const period = await pick("local", "2024-03-01", "2024-04-01");
    const queries = await values("queries");
    await page.goto("about:blank");
    await page.goBack();
    await page.getByText(period).waitFor();
    assert.equal(await page.inputValue("#from-date"), "2024-03-01");
    await copyAndPaste("[aria-label='Copy mongosh']");
    assert.equal(await page.inputValue("#text"), queries[0]);
    await page.selectOption("#zone", "utc");
    assert.equal(await page.inputValue("#from-date"), "2024-03-01");
});

test("Today stays today in another zone", async () => {
    const tokyo = await open("Asia/Tokyo");
    await tokyo.evaluate("void (Date.now = () => Date.parse('2024-03-01T20:00Z'))");
    await tokyo.getByText("Today").click();
    await tokyo.selectOption("#zone", "local");
    assert.equal(await tokyo.inputValue("#from-date"), "2024-03-02");
    assert.match(await tokyo.textContent("#period"), /from 2024-03-01T15:00:00Z/);
    await tokyo.close();
});

test("without WebAssembly it says so", async () => {
    const bare = await browser.newPage({ offline: true });
    await bare.addInitScript("delete globalThis.WebAssembly");
    await bare.goto(PAGE);
    await bare.getByRole("alert").getByText("needs WebAssembly").waitFor();
    assert.equal(await bare.locator("#text").isVisible(), false);
    await bare.close();
});

test("Tab reaches every control, and shows where it is", async () => {
    await answers([`${ID} ${bound("2024-01-01")}`]);
    await page.locator("#list button").first().press("Enter");
    const controls = page.locator(":is(button, input, select, textarea):visible");
    const unreached = new Set(Array(await controls.count()).keys());
    await controls.first().focus();
    // A date or a time takes several presses.
    for (let presses = 0; unreached.size > 0 && presses < 100; presses++) {
        unreached.delete(await controls.evaluateAll((all) => all.findIndex((control) =>
            control.matches(":focus") &&
            globalThis.getComputedStyle(control).outlineStyle !== "none")));
        await page.keyboard.press("Tab");
    }
    assert.deepEqual([...unreached], []);
});

test("it follows light and dark, with all text in good contrast", async () => {
    const luminance = (colour) => colour.match(/\d+/g).slice(0, 3)
        .map((level) => ((level / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, level, i) => sum + level * [0.2126, 0.7152, 0.0722][i], 0);
    const colours = (selector, property) => page.locator(selector).evaluateAll((all, name) =>
        all.map((each) => globalThis.getComputedStyle(each)[name]), property);

    await answers(["hello"]);
    for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        const [paper] = (await colours(".card", "backgroundColor")).map(luminance);
        assert.equal(paper < 0.5, colorScheme === "dark");
        for (const colour of new Set(await colours(".card :not(.primary, option)", "color"))) {
            const ratio = (luminance(colour) + 0.05) / (paper + 0.05);
            assert.ok(Math.max(ratio, 1 / ratio) >= 4.5, `${colour} in ${colorScheme}`);
        }
    }
});

test("dates give the queries of oid range", async () => {
    const [first, end] = ["65e11a800000000000000000", "6609f9000000000000000000"];
    await pick("utc", "2024-03-01", "2024-04-01");
    assert.deepEqual(await values("queries"), [
        `{_id: {$gte: ObjectId('${first}'), $lt: ObjectId('${end}')}}`,
        `{"_id":{"$gte":{"$oid":"${first}"},"$lt":{"$oid":"${end}"}}}`,
        `id >= objectid('${first}') AND id < objectid('${end}')`,
    ]);
    await pick("utc", "2024-03-01", "");
    assert.equal((await values("queries"))[2], `id >= objectid('${first}')`);
    assert.match(await pick("utc", "2024-04-01", "2024-03-01"), /From is after To/);
    assert.deepEqual(await values("queries"), []);
    assert.match(await pick("utc", "1969-12-31", ""), /from 1970 to 2106/);
});

test("local dates follow daylight saving, and nothing is guessed", async () => {
    await pick("local", "2024-03-31", "2024-04-01");
    assert.equal((await values("queries"))[2],
        `id >= objectid('${bound("2024-03-30T23:00Z")}') ` +
        `AND id < objectid('${bound("2024-03-31T22:00Z")}')`);
    assert.match(await pick("local", "2024-03-31 02:30", ""), /skip that time/);
    assert.match(await pick("local", "", "2024-10-27 02:30"), /^To: .* twice/);
    const brazil = await open("America/Sao_Paulo");
    assert.match(await pick("local", "2017-10-15", "", brazil), /from 2017-10-15T03:00:00Z on/);
    await brazil.close();
});

test("it makes different ids of the present", async () => {
    const start = Math.floor(Date.now() / 1000);
    await page.fill("#count", "1000");
    await page.keyboard.press("Enter");
    const ids = new Set((await page.inputValue("#made")).split("\n"));
    assert.equal(ids.size, 1000);
    for (const id of ids) {
        assert.match(id, /^[\da-f]{24}$/);
        assert.ok(parseInt(id.slice(0, 8), 16) >= start);
    }
});

test("it fits a narrow phone", async () => {
    await page.setViewportSize({ width: 320, height: 640 });
    for (const text of [ID, `${ID} ${bound("2024-01-01")}`]) {
        await answers([text]);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 320);
    }
});

test("it asked for nothing and logged no error, and its policy forbids a request", async () => {
    assert.deepEqual(requests.filter((url) => url.split("#")[0] !== PAGE), []);
    assert.deepEqual(errors, []);
    assert.match(await page.getAttribute("meta[http-equiv]", "content"), /^default-src 'none';/);
    await assert.rejects(page.evaluate("fetch('data:,')"), /Failed to fetch/);
});
