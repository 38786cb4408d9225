// MongoDB's ObjectId, over the C core in WebAssembly. exports.c is the other side of each call.
import core from "./core.js";

/** @typedef {"uuid" | "uuid-zeros-after" | "uuid-zeros-before"} UUIDMapping */
/** @typedef {{ readonly _bsontype: string, toHexString(): string }} BsonObjectId */
/** @typedef {string | Uint8Array | ObjectId | BsonObjectId} IdLike */

// ---- The crossing ------------------------------------------------------------------------------

const ID_SIZE = 12;
const HEX_LENGTH = 24;
const UUID_LENGTH = 36;
const BSON_MAJOR_VERSION = 7;

const { exports: wasmExports } = new WebAssembly.Instance(
    new WebAssembly.Module(Uint8Array.from(atob(core), (byte) => byte.charCodeAt(0))),
    { host: { now: () => Date.now(), random: fillRandom } },
);
const wasm = /** @type {Record<string, (...numbers: number[]) => number>} */ (wasmExports);
const { buffer: wasmMemory } = /** @type {WebAssembly.Memory} */ (wasmExports.memory);

const ID_CAPACITY = wasm.idCapacity();
const textArea = new Uint8Array(wasmMemory, wasm.textArea(), wasm.textSize());
const idBytes = new Uint8Array(wasmMemory, wasm.idArea(), ID_SIZE);
const idWords = new Int32Array(wasmMemory, wasm.idArea(), ID_CAPACITY * 3);
const utf8 = new TextEncoder();

// So many characters always fit the text area as UTF-8.
const PIECE_LENGTH = textArea.length / 3;

/**
 * An exception must not pass through the core, whose stack it would not unwind.
 * @param {number} address
 * @param {number} size
 */
function fillRandom(address, size) {
    try {
        new Uint8Array(wasmMemory, address, size).set(crypto.getRandomValues(new Uint8Array(size)));
        return true;
    } catch {
        return false;
    }
}

/**
 * Returns how many bytes it wrote: all of a text of up to PIECE_LENGTH, else the area's worth.
 * @param {string} text
 */
function putText(text) {
    return utf8.encodeInto(text, textArea).written;
}

/**
 * Puts the piece of a long text that begins at `start`, and returns its size in bytes.
 * @param {string | Uint8Array} text
 * @param {number} start
 */
function putPiece(text, start) {
    // A cut may spoil a surrogate pair, which is a boundary either way.
    if (typeof text === "string") return putText(text.slice(start, start + PIECE_LENGTH));
    const piece = text.subarray(start, start + PIECE_LENGTH);
    textArea.set(piece);
    return piece.length;
}

/** @param {number} length */
function takeText(length) {
    return String.fromCharCode(...textArea.subarray(0, length));
}

/** Spelled out, since a loop, a spread or a TextDecoder costs several times as much. */
function takeHex() {
    const t = textArea;
    return String.fromCharCode(
        t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], t[10], t[11],
        t[12], t[13], t[14], t[15], t[16], t[17], t[18], t[19], t[20], t[21], t[22], t[23],
    );
}

/** @param {number} status */
function messageOf(status) {
    return takeText(wasm.message(status));
}

/**
 * @param {number} status
 * @param {new (message: string) => Error} Failure
 */
function check(status, Failure) {
    if (status !== 0) throw new Failure(messageOf(status));
}

/**
 * @param {unknown} value
 * @returns {value is Uint8Array}
 */
function isBytes(value) {
    // instanceof would miss the arrays of another realm, such as a frame or a test's sandbox.
    return ArrayBuffer.isView(value) && Reflect.get(value, Symbol.toStringTag) === "Uint8Array";
}

/**
 * @param {unknown} value
 * @returns {value is BsonObjectId}
 */
function isBsonId(value) {
    const id = /** @type {Partial<BsonObjectId> | null | undefined} */ (value);
    // bson 4 spells it with a capital D.
    const tagged = id?._bsontype === "ObjectId" || id?._bsontype === "ObjectID";
    return tagged && typeof id.toHexString === "function";
}

/** @param {unknown} text */
function requireString(text) {
    if (typeof text !== "string") throw new TypeError("the text must be a string");
}

/**
 * Parses into the core's first id, and returns the status. Each character becomes one byte, so that
 * a position counts as the string does.
 * @param {string} text
 */
function putHex(text) {
    const count = Math.min(text.length, HEX_LENGTH);
    for (let i = 0; i < count; i++) textArea[i] = Math.min(text.charCodeAt(i), 0xff);
    return wasm.parse(text.length);
}

/**
 * Makes a value the core's first id, or throws.
 * @param {unknown} value
 */
function putValue(value) {
    if (typeof value === "string") {
        const status = putHex(value);
        if (status !== 0) throw new InvalidId(messageOf(status), wasm.errorAt());
    } else if (value instanceof ObjectId) {
        putId(value, 0);
    } else if (isBytes(value)) {
        if (value.length !== ID_SIZE) throw new InvalidId("an ObjectId needs exactly 12 bytes");
        idBytes.set(value);
    } else if (isBsonId(value)) {
        putValue(value.toHexString());
    } else {
        throw new TypeError("an ObjectId is made from 24 hex digits, 12 bytes or an ObjectId");
    }
}

/**
 * @param {ObjectId} id
 * @param {number} index
 */
function putId(id, index) {
    // Brackets are how TypeScript admits a friend to private fields.
    idWords[3 * index] = id["_word0"];
    idWords[3 * index + 1] = id["_word1"];
    idWords[3 * index + 2] = id["_word2"];
}

/**
 * @param {number} index
 * @returns {ObjectId}
 */
function takeId(index) {
    const id = Object.create(ObjectId.prototype);
    id._word0 = idWords[3 * index];
    id._word1 = idWords[3 * index + 1];
    id._word2 = idWords[3 * index + 2];
    return id;
}

/**
 * @param {ObjectId[]} list
 * @param {number} count
 */
function takeIds(list, count) {
    for (let index = 0; index < count; index++) list.push(takeId(index));
}

/** @param {unknown} time */
function secondsOf(time) {
    if (typeof time === "number") return time;
    if (Object.prototype.toString.call(time) === "[object Date]") return Number(time) / 1000;
    throw new TypeError("the time must be a Date, or a number of Unix seconds");
}

/**
 * @param {(seconds: number) => number} make
 * @param {Date | number} time
 */
function idAt(make, time) {
    check(make(secondsOf(time)), RangeError);
    return takeId(0);
}

/** @param {string} name */
function mappingNamed(name) {
    requireString(name);
    const mapping = wasm.mapping(putText(name));
    // The core has the words for an unknown mapping.
    if (mapping < 0) check(wasm.toUuid(mapping), RangeError);
    return mapping;
}

/**
 * Moves what the scanner has found in its piece to the end of a list.
 * @param {ObjectId[]} found
 */
function drainScanner(found) {
    for (let count = wasm.scanNext(); count > 0; count = wasm.scanNext()) takeIds(found, count);
}

// ---- The interface -----------------------------------------------------------------------------

/** A text or bytes that are no ObjectId. */
export class InvalidId extends Error {
    /**
     * @param {string} message
     * @param {number} [position]
     */
    constructor(message, position) {
        super(position === undefined ? message : `${message} (at index ${position})`);
        this.name = "InvalidId";
        /** The index at which a text stops being 24 hex digits. Other faults have none. */
        this.position = position;
    }
}

export class ObjectId {
    /**
     * Makes a new id, or reads one from 24 hex digits, 12 bytes, or an ObjectId of ours or bson's.
     * @param {IdLike} [value]
     */
    constructor(value) {
        if (value === undefined) check(wasm.make(), Error);
        else putValue(value);

        // The 12 bytes. Deep comparisons cannot see #private fields, and would find all equal.
        /** @private @readonly */
        this._word0 = idWords[0];
        /** @private @readonly */
        this._word1 = idWords[1];
        /** @private @readonly */
        this._word2 = idWords[2];
    }

    /**
     * Reads exactly 24 hex digits. Unlike the constructor, it makes no new id of `undefined`.
     * @param {string} text
     */
    static createFromHexString(text) {
        requireString(text);
        return new ObjectId(text);
    }

    /**
     * Whether the constructor would read this value as an id.
     * @param {unknown} value
     * @returns {boolean}
     */
    static isValid(value) {
        if (typeof value === "string") return putHex(value) === 0;
        if (value instanceof ObjectId) return true;
        if (isBytes(value)) return value.length === ID_SIZE;
        return isBsonId(value) && ObjectId.isValid(value.toHexString());
    }

    /**
     * Makes `count` new ids.
     * @param {number} count
     */
    static newMany(count) {
        if (!Number.isInteger(count) || count < 0 || count >= 2 ** 32) {
            throw new RangeError("the count must be a whole number from 0 to 4294967295");
        }
        /** @type {ObjectId[]} */
        const ids = [];
        while (ids.length < count) {
            const batch = Math.min(count - ids.length, ID_CAPACITY);
            check(wasm.makeMany(batch), Error);
            takeIds(ids, batch);
        }
        return ids;
    }

    /**
     * Makes a unique id for a time. Throws a RangeError outside 1970 to 2106.
     * @param {Date | number} time A Date, or Unix seconds.
     */
    static newAt(time) {
        return idAt(wasm.makeAt, time);
    }

    /**
     * The least id of a second: a bound for a query, and not unique.
     * @param {Date | number} time A Date, or Unix seconds.
     */
    static firstAt(time) {
        return idAt(wasm.firstAt, time);
    }

    /**
     * The greatest id of a second: a bound for a query, and not unique.
     * @param {Date | number} time A Date, or Unix seconds.
     */
    static lastAt(time) {
        return idAt(wasm.lastAt, time);
    }

    /**
     * The reverse of toUUID. Throws InvalidId if no id maps to the UUID.
     * @param {string} text 32 hex digits, with all four hyphens or none.
     * @param {UUIDMapping} [mapping]
     */
    static fromUUID(text, mapping = "uuid") {
        requireString(text);
        const number = mappingNamed(mapping);
        const status = wasm.fromUuid(putText(text), number);
        if (status < 0) throw new InvalidId("a UUID needs 32 hex digits, with 4 hyphens or none");
        check(status, InvalidId);
        return takeId(0);
    }

    /**
     * A copy of the 12 bytes.
     * @returns {Uint8Array}
     */
    get id() {
        putId(this, 0);
        return idBytes.slice();
    }

    /** The Unix second in which the id was made. */
    get seconds() {
        putId(this, 0);
        return wasm.seconds(0);
    }

    getTimestamp() {
        return new Date(this.seconds * 1000);
    }

    /** 24 lower-case hex digits. */
    toHexString() {
        putId(this, 0);
        wasm.format();
        return takeHex();
    }

    toString() {
        return this.toHexString();
    }

    toJSON() {
        return this.toHexString();
    }

    /**
     * A UUID that maps back to this id, and sorts as it does.
     * @param {UUIDMapping} [mapping]
     */
    toUUID(mapping = "uuid") {
        const number = mappingNamed(mapping);
        putId(this, 0);
        check(wasm.toUuid(number), RangeError);
        return takeText(UUID_LENGTH);
    }

    /**
     * Whether `other` is this id, in any form that the constructor reads. What is no id is unequal.
     * @param {unknown} other
     * @returns {boolean}
     */
    equals(other) {
        if (other instanceof ObjectId) {
            return this._word2 === other._word2 && this._word1 === other._word1 &&
                this._word0 === other._word0;
        }
        return ObjectId.isValid(other) && this.compare(/** @type {IdLike} */ (other)) === 0;
    }

    /**
     * -1, 0 or 1, in MongoDB's order.
     * @param {IdLike} other
     */
    compare(other) {
        putValue(other);
        putId(this, 1);
        return wasm.compare();
    }

    // What bson asks of a value. With a _bsontype it never stores a subdocument: a version other
    // than BSON_MAJOR_VERSION throws instead.

    /** @returns {"ObjectId"} */
    get _bsontype() {
        return "ObjectId";
    }

    /**
     * @private
     * @param {Uint8Array} bytes
     * @param {number} offset
     */
    serializeInto(bytes, offset) {
        putId(this, 0);
        bytes.set(idBytes, offset);
        return ID_SIZE;
    }

    /**
     * The equals of bson 6 reads this from whatever has that _bsontype.
     * @private
     */
    get buffer() {
        return this.id;
    }

    /** @private */
    toExtendedJSON() {
        return { $oid: this.toHexString() };
    }
}

Object.defineProperties(ObjectId.prototype, {
    [Symbol.for("@@mdb.bson.version")]: { value: BSON_MAJOR_VERSION },
    [Symbol.for("@@mdb.bson.type")]: { value: "ObjectId" },
    [Symbol.for("nodejs.util.inspect.custom")]: {
        value() {
            return `new ObjectId('${this}')`;
        },
    },
});

/**
 * Reads the one id in what a person pastes, in any spelling, of up to 65,536 characters. Throws
 * InvalidId if it holds none, or different ones.
 * @param {string} text
 */
export function extract(text) {
    requireString(text);
    if (text.length > PIECE_LENGTH) {
        throw new InvalidId(`extract reads up to ${PIECE_LENGTH} characters; scan reads more`);
    }
    check(wasm.extract(putText(text)), InvalidId);
    return takeId(0);
}

/**
 * Every id in a text of any length, in order and with repeats.
 * @param {string | Uint8Array} text
 */
export function scan(text) {
    if (typeof text !== "string" && !isBytes(text)) {
        throw new TypeError("the text must be a string or a Uint8Array");
    }
    /** @type {ObjectId[]} */
    const found = [];
    wasm.scanStart();
    for (let start = 0; start < text.length; start += PIECE_LENGTH) {
        wasm.scanFeed(putPiece(text, start));
        drainScanner(found);
    }
    wasm.scanFinish();
    drainScanner(found);
    return found;
}

/** Draws a new random value. Call it after a snapshot of the machine or process is restored. */
export function reseed() {
    check(wasm.reseed(), Error);
}
