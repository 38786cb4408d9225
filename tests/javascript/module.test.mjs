// The module's interface, in Node, alone and beside npm's bson.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import { Worker } from "node:worker_threads";

import { InvalidId, ObjectId, extract, reseed, scan } from "../../bindings/javascript/objectid.js";
import { ID, ROOT, SPELLINGS, fetched } from "./support.mjs";

const MODULE = new URL("bindings/javascript/objectid.js", ROOT).href;
const SECOND = 1350508407;
const PIECE_LENGTH = 65536;
const bson = fetched("bson");

const hexOf = (ids) => ids.map((id) => id.toHexString());
const randomPartOf = (id) => id.toHexString().slice(8, 18);

test("an id gives its text, bytes and time, from each form that makes one", () => {
    const bytes = Buffer.from(ID, "hex");
    const foreignBytes = runInNewContext(`Uint8Array.of(${bytes.join()})`);
    for (const value of [ID, ID.toUpperCase(), bytes, foreignBytes, new ObjectId(ID)]) {
        const id = new ObjectId(value);
        assert.equal(ObjectId.isValid(value), true);
        assert.equal(`${id}`, ID);
        assert.equal(JSON.stringify(id), `"${ID}"`);
        assert.equal(inspect(id), `new ObjectId('${ID}')`);
        assert.equal(id.id.toString("hex"), ID);
        assert.equal(id.seconds, SECOND);
        assert.equal(id.getTimestamp().toISOString(), "2012-10-17T21:13:27.000Z");
    }
    assert.equal(new ObjectId("f".repeat(24)).seconds, 2 ** 32 - 1);
});

test("base64, times and bytes are as in bson", () => {
    for (const hex of [ID, "fffffffffbefbeffffffffff"]) {
        const base64 = new bson.ObjectId(hex).toString("base64");
        assert.equal(new ObjectId(hex).toString("base64"), base64);
        assert.equal(ObjectId.createFromBase64(base64).toString("hex"), hex);
        const forUrls = Buffer.from(hex, "hex").toString("base64url");
        assert.equal(ObjectId.createFromBase64(forUrls).toString(), hex);
    }
    for (const text of ["", ID, "UH8fd7z4bNeZQ5A=", "UH8fd7z4 NeZQ5AR"]) {
        assert.throws(() => ObjectId.createFromBase64(text), InvalidId);
    }
    assert.equal(`${ObjectId.createFromTime(SECOND)}`, `${bson.ObjectId.createFromTime(SECOND)}`);
    assert.equal(ObjectId.generate(SECOND).readUInt32BE(), SECOND);
});

test("an id shares no bytes with its source, its copies or later ids", () => {
    const bytes = Buffer.from(ID, "hex");
    const id = new ObjectId(bytes);
    const copy = id.id;
    bytes.fill(0);
    id.id.fill(0);
    assert.notEqual(new ObjectId().toHexString(), ID);
    assert.equal(id.toHexString(), ID);
    assert.equal(Buffer.from(copy).toString("hex"), ID);
});

test("a bad text is refused with its place and cause", () => {
    const cases = [
        ["", 0, /exactly 24/],
        [ID.slice(1), 23, /exactly 24/],
        [ID.repeat(100_000), 24, /exactly 24/],
        ["support-desk", 12, /exactly 24/],
        [`${ID.slice(0, 22)}  `, 22, /only the hex digits.*at index 22/],
        [`50😀${ID.slice(4)}`, 2, /only the hex digits/],
    ];
    for (const [text, position, message] of cases) {
        assert.throws(() => new ObjectId(text), { name: "InvalidId", position, message });
        assert.equal(ObjectId.isValid(text), false);
    }
});

test("of all 65,536 characters, only the hex digits pass for one", () => {
    const characters = Array.from({ length: 65536 }, (_, code) => String.fromCharCode(code));
    const passing = characters.filter((character) => ObjectId.isValid(ID.slice(1) + character));
    assert.equal(passing.join(""), "0123456789ABCDEFabcdef");
});

test("a value of the wrong type or size is refused", () => {
    const lookalike = { toHexString: () => ID };
    for (const value of [null, 5, 5n, true, {}, [ID], new Uint16Array(12), lookalike]) {
        assert.throws(() => new ObjectId(value), TypeError);
        assert.throws(() => extract(value), TypeError);
        assert.throws(() => scan(value), TypeError);
        assert.equal(ObjectId.isValid(value), false);
        assert.equal(new ObjectId(ID).equals(value), false);
    }
    for (const size of [0, 11, 13, 24]) {
        assert.throws(() => new ObjectId(new Uint8Array(size)), InvalidId);
    }
    assert.throws(() => ObjectId.createFromHexString(undefined), TypeError);
    assert.equal(ObjectId.isValid(undefined), false);
    for (const count of [-1, 1.5, NaN, 2 ** 32, "3", undefined]) {
        assert.throws(() => ObjectId.newMany(count), RangeError);
    }
});

test("ids are equal and ordered as their bytes are, however they were made", () => {
    const texts = Array.from({ length: 500 }, (_, i) =>
        ID.slice(0, 2 * (i % 12)) + randomBytes(12 - (i % 12)).toString("hex"));
    const ids = scan(texts.join(" "));
    assert.deepEqual(ids, texts.map((text) => new ObjectId(text)));
    assert.deepEqual(hexOf(ids.sort((a, b) => a.compare(b))), texts.sort());

    const id = new ObjectId(ID);
    const next = ID.replace(/1$/, "2");
    assert.notDeepEqual(id, new ObjectId(next));
    assert.deepEqual([id.equals(ID.toUpperCase()), id.equals(next)], [true, false]);
    for (let byte = 0; byte < 12; byte++) {
        assert.equal(id.equals(new ObjectId(id.id.fill(0, byte, byte + 1))), false);
    }
    assert.equal(id.equals(new ObjectId(ID)), true);
    assert.throws(() => id.compare("x"), InvalidId);
});

test("extract reads every spelling, and refuses every near miss", () => {
    assert.ok(SPELLINGS.length > 50);
    for (const [text, expected] of SPELLINGS) {
        if (expected === "refuse") assert.throws(() => extract(text), InvalidId, text);
        else assert.equal(extract(text).toHexString(), expected, text);
    }
    assert.equal(extract(ID.padStart(PIECE_LENGTH, "€")).toHexString(), ID);
    assert.throws(() => extract(ID.padStart(PIECE_LENGTH + 1)), /scan reads more/);
});

test("scan finds what a regular expression does, in a string and in bytes", () => {
    const gaps = [" ", "\n", "é", "😀", "\ud800", "\0", "g", "G", "/", ":", "@", "`", "_", ""];
    const text = Array.from(randomBytes(50_000), (byte) =>
        randomBytes(13).toString("hex").slice(byte % 4) + gaps[(byte >> 2) % gaps.length]).join("");
    const expected = text.match(/(?<![\da-z])[\da-f]{24}(?![\da-z])/gi);
    assert.ok(expected.length > 1000);
    for (const input of [text, text.toUpperCase(), Buffer.from(text)]) {
        assert.deepEqual(hexOf(scan(input)), expected);
    }
    assert.deepEqual(scan(""), []);
});

test("scan loses and invents no id where it cuts a long text", () => {
    for (let start = PIECE_LENGTH - 30; start <= PIECE_LENGTH + 1; start++) {
        for (const before of [" ".repeat(start), "€".repeat(start)]) {
            assert.deepEqual(hexOf(scan(before + ID)), [ID]);
            assert.deepEqual(hexOf(scan(Buffer.from(`${before}%22${ID}`))), [ID]);
            assert.deepEqual(scan(`${before}${ID}0`), []);
        }
    }
});

test("a time gives its bounds and unique ids, and one out of range is refused", () => {
    const foreignDate = runInNewContext(`new Date(${SECOND}999)`);
    for (const time of [SECOND, SECOND + 0.9, new Date(SECOND * 1000), foreignDate]) {
        assert.equal(ObjectId.firstAt(time).toHexString(), "507f1f770000000000000000");
        assert.equal(ObjectId.lastAt(time).toHexString(), "507f1f77ffffffffffffffff");
        assert.equal(ObjectId.newAt(time).seconds, SECOND);
        assert.notDeepEqual(ObjectId.newAt(time), ObjectId.newAt(time));
    }
    for (const make of [ObjectId.firstAt, ObjectId.lastAt, ObjectId.newAt]) {
        for (const time of [-0.5, 2 ** 32, Date.now(), NaN, Infinity, new Date("never")]) {
            assert.throws(() => make(time), { name: "RangeError", message: /1970 to 2106/ });
        }
        assert.throws(() => make("2024-03-05"), { name: "TypeError", message: /must be a Date/ });
    }
});

test("each UUID mapping goes both ways, and refuses what it did not make", () => {
    const id = new ObjectId(ID);
    const uuids = [
        [undefined, "013a7092-e8d8-7bcf-a1b3-5e650e404400"],
        ["uuid-zeros-after", "507f1f77-bcf8-6cd7-9943-901100000000"],
        ["uuid-zeros-before", "00000000-507f-1f77-bcf8-6cd799439011"],
    ];
    for (const [mapping, uuid] of uuids) {
        assert.equal(id.toUUID(mapping), uuid);
        assert.deepEqual(ObjectId.fromUUID(uuid, mapping), id);
        assert.deepEqual(ObjectId.fromUUID(uuid.replaceAll("-", "").toUpperCase(), mapping), id);
        assert.throws(() => ObjectId.fromUUID("f".repeat(32), mapping), /no ObjectId maps/);
        assert.throws(() => ObjectId.fromUUID(`${uuid}0`, mapping), /32 hex digits/);
    }
    assert.throws(() => id.toUUID("v4"), { name: "RangeError", message: /the UUID mappings are/ });
});

test("workers never repeat an id, even in one frozen second", async () => {
    const program = `
        Date.now = () => ${SECOND}000;
        import(${JSON.stringify(MODULE)}).then(({ ObjectId }) => {
            const singles = Array.from({ length: 10_000 }, () => new ObjectId());
            const ids = [...singles, ...ObjectId.newMany(10_000)];
            require("node:worker_threads").parentPort.postMessage(ids.map(String));
        });`;
    const messages = await Promise.all(
        Array.from({ length: 4 }, () => once(new Worker(program, { eval: true }), "message")));
    const ids = messages.flat(2);
    assert.equal(new Set(ids).size, 80_000);
    assert.ok(ids.every((id) => id.startsWith(ID.slice(0, 8))));
});

test("no id comes again when the counter laps within a second", () => {
    const watched = ObjectId.newAt(SECOND);
    for (let i = 1; i < 2 ** 24; i++) ObjectId.newAt(SECOND);
    const lapped = ObjectId.newAt(SECOND);
    assert.equal(lapped.toHexString().slice(18), watched.toHexString().slice(18));
    assert.notEqual(randomPartOf(lapped), randomPartOf(watched));
});

test("each new id has the clock's second, and a later count than the last", ({ mock }) => {
    let now = SECOND * 1000;
    mock.method(Date, "now", () => now);
    let last = new ObjectId();
    for (let i = 0; i < 3000; i++, now++) {
        const id = i % 700 === 699 ? ObjectId.newMany(1)[0] : new ObjectId();
        const step = (id.id.readUIntBE(9, 3) - last.id.readUIntBE(9, 3)) & 0xffffff;
        assert.ok(step > 0 && step <= 256, `a step of ${step}`);
        assert.equal(id.seconds, Math.floor(now / 1000));
        last = scan(`${id} ${ID}`)[0];
    }
});

test("reseed draws another random value", () => {
    const before = Array.from({ length: 10 }, () => new ObjectId()).at(-1);
    reseed();
    assert.notEqual(randomPartOf(new ObjectId()), randomPartOf(before));
});

test("without a clock or entropy no id is made, until they return", ({ mock }) => {
    for (const now of [() => NaN, () => -1, () => 2 ** 32 * 1000]) {
        mock.method(Date, "now", now);
        assert.throws(() => new ObjectId(), /clock is outside/);
        assert.throws(() => ObjectId.newMany(2), /clock is outside/);
        mock.restoreAll();
    }
    mock.method(crypto, "getRandomValues", () => assert.fail("no entropy"));
    assert.throws(reseed, /no random bytes/);
    assert.throws(() => new ObjectId(), /no random bytes/);
    mock.restoreAll();
    assert.ok(Math.abs(new ObjectId().getTimestamp() - Date.now()) < 5000);
});

test("bson stores our ids as its own", () => {
    const documentOf = (id) => ({ _id: id, tags: [id], by: new Map([["user", id]]) });
    const [ours, theirs] = [documentOf(new ObjectId(ID)), documentOf(new bson.ObjectId(ID))];
    assert.deepEqual(bson.serialize(ours), bson.serialize(theirs));
    assert.equal(bson.calculateObjectSize(ours), bson.calculateObjectSize(theirs));
    assert.equal(bson.EJSON.stringify(ours), bson.EJSON.stringify(theirs));
});

test("ids pass to and from bson, and the version before it", () => {
    for (const { ObjectId: Theirs } of [bson, fetched("bson6")]) {
        for (const ours of [new ObjectId(), new ObjectId("f".repeat(24))]) {
            const theirs = new Theirs(ours);
            assert.equal(theirs.toHexString(), ours.toHexString());
            assert.deepEqual(theirs.getTimestamp(), ours.getTimestamp());
            assert.deepEqual(new ObjectId(theirs), ours);
            assert.deepEqual([ours.equals(theirs), theirs.equals(ours)], [true, true]);
        }
    }
});

test("a bson 6 that was not named refuses our ids, rather than store them wrongly", () => {
    assert.throws(() => fetched("bson6").serialize({ _id: new ObjectId() }), /BSON version/);
});
