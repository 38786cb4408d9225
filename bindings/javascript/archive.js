// Writes a driver's Db as a mongodump archive. src/database/dumps/archive.h has the format.
import { Buffer } from "node:buffer";

const MAGIC = Buffer.from("6de29981", "hex");
const TERMINATOR = Buffer.from("ffffffff", "hex");

// These undo what the application may have chosen for its own reads.
const PLAIN = { raw: false, useBigInt64: false, promoteLongs: true, promoteValues: true };

// CRC-64/XZ, kept in halves, since a BigInt for each byte would be slow.
const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
    let crc = BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? 0xc96c5795d7870f42n : 0n);
    return crc;
});
const CRC_LOW = Int32Array.from(CRC_TABLE, (crc) => Number(crc & 0xffffffffn));
const CRC_HIGH = Int32Array.from(CRC_TABLE, (crc) => Number(crc >> 32n));

/**
 * @param {Buffer} crc the checksum so far, as a little-endian integer, which is updated
 * @param {Uint8Array} bytes
 */
function extendCrc(crc, bytes) {
    let low = ~crc.readInt32LE(0);
    let high = ~crc.readInt32LE(4);
    for (let i = 0; i < bytes.length; i++) {
        const index = (low ^ bytes[i]) & 0xff;
        low = ((low >>> 8) | (high << 24)) ^ CRC_LOW[index];
        high = (high >>> 8) ^ CRC_HIGH[index];
    }
    crc.writeInt32LE(~low, 0);
    crc.writeInt32LE(~high, 4);
}

/** @param {number} value */
function int32(value) {
    const bytes = Buffer.alloc(4);
    bytes.writeInt32LE(value);
    return bytes;
}

/**
 * The BSON of a header, so that the package needs no library for it.
 * @param {Record<string, string | true | Buffer>} fields a Buffer holds a 64-bit integer
 */
function encode(fields) {
    const body = Buffer.concat(Object.entries(fields).flatMap(([name, value]) => {
        if (value === true) return [Buffer.from(`\x08${name}\0\x01`)];
        if (typeof value !== "string") return [Buffer.from(`\x12${name}\0`), value];
        const text = Buffer.from(`${value}\0`);
        return [Buffer.from(`\x02${name}\0`), int32(text.length), text];
    }));
    return Buffer.concat([int32(body.length + 5), body, Buffer.of(0)]);
}

/**
 * @param {import("./testing.js").Db} db
 * @param {string} name
 */
async function* batchesOf(db, name) {
    const cursor = db.collection(name).find({}, { raw: true });
    try {
        while (await cursor.hasNext()) yield Buffer.concat(cursor.readBufferedDocuments());
    } finally {
        await cursor.close();
    }
}

/**
 * @param {import("./testing.js").Db} db
 * @param {{ name: string, type: string, options: { viewOn?: string } }} entry
 * @param {string[]} viewsToRead
 */
async function describe(db, { name, type, options }, viewsToRead) {
    if (type !== "view") {
        const indexes = await db.collection(name).listIndexes(PLAIN).toArray();
        return { name, isRead: true, metadata: { indexes } };
    }
    const isRead = viewsToRead.includes(name);
    return { name, isRead, metadata: isRead ? {} : { options: { viewOn: options.viewOn } } };
}

/**
 * An excluded collection is not read. It is listed even if absent, so --exclude can name it.
 * @param {import("./testing.js").Db} db
 * @param {readonly string[]} exclude
 * @param {string[]} viewsToRead those that are to count as collections
 */
export async function* archiveOf(db, exclude, viewsToRead) {
    const entries = await db.listCollections({}, PLAIN).toArray();
    const collections = await Promise.all(entries
        .filter(({ name }) => !exclude.includes(name) && !name.startsWith("system."))
        .map((entry) => describe(db, entry, viewsToRead)));
    for (const name of new Set(exclude)) collections.push({ name, isRead: false, metadata: {} });

    const prelude = collections.map(({ name, metadata }) =>
        encode({ db: db.databaseName, collection: name, metadata: JSON.stringify(metadata) }));
    yield Buffer.concat([MAGIC, encode({ version: "0.1" }), ...prelude, TERMINATOR]);

    for (const { name, isRead } of collections) {
        const header = { db: db.databaseName, collection: name };
        const crc = Buffer.alloc(8);
        for await (const batch of isRead ? batchesOf(db, name) : []) {
            extendCrc(crc, batch);
            yield Buffer.concat([encode(header), batch, TERMINATOR]);
        }
        yield Buffer.concat([encode({ ...header, EOF: true, CRC: crc }), TERMINATOR]);
    }
}
