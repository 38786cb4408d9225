// MongoDB's ObjectId, over the C core in WebAssembly. exports.c is the other side of each call,
// and objectid.d.ts describes the interface.
import core from "./core.js";

/** @typedef {"uuid" | "uuid-zeros-after" | "uuid-zeros-before"} UUIDMapping */
/** @typedef {{ readonly _bsontype: string, toHexString(): string }} BsonObjectId */
/** @typedef {string | Uint8Array | ObjectId | BsonObjectId} IdLike */
/** @typedef {new (bytes: Uint8Array, offset?: number) => any} DriverClass */

// ---- The crossing ------------------------------------------------------------------------------

const ID_SIZE = 12;
const HEX_LENGTH = 24;
const UUID_LENGTH = 36;
const BSON_VERSION = Symbol.for("@@mdb.bson.version");
const DEFAULT_BSON_VERSION = 7;

const { exports: wasmExports } = new WebAssembly.Instance(
    new WebAssembly.Module(Uint8Array.from(atob(core), (byte) => byte.charCodeAt(0))),
    { host: { now: () => Date.now(), random: fillRandom } },
);
const wasm = /** @type {Record<string, (...numbers: number[]) => number>} */ (wasmExports);
const { buffer: wasmMemory } = /** @type {WebAssembly.Memory} */ (wasmExports.memory);

const ID_CAPACITY = wasm.idCapacity();
const RESERVE_CAPACITY = wasm.reserveCapacity();
const textArea = new Uint8Array(wasmMemory, wasm.textArea(), wasm.textSize());
const idBytes = new Uint8Array(wasmMemory, wasm.idArea(), (ID_CAPACITY + RESERVE_CAPACITY) * ID_SIZE);
const idWords = new Int32Array(wasmMemory, wasm.idArea(), idBytes.length / 4);
const utf8 = new TextEncoder();
// In Node the global is a getter, which is slow to call for each id.
const NodeBuffer = globalThis.Buffer;

// So many characters always fit the text area as UTF-8.
const PIECE_LENGTH = textArea.length / 3;

/**
 * The class that ids take, once useDriver has named one. It starts empty, because V8 compiles a
 * property that was set only once as a constant, which it does not do for a variable.
 * @type {{ Id?: DriverClass, readsAtOffset?: boolean }}
 */
const driver = {};

// Ids made ahead, so that few calls of the constructor pay for a crossing. They are all of the
// second that begins at `start`, in Unix milliseconds.
const reserve = { start: NaN, size: 0, used: 0 };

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
 * Unlike instanceof, this leaves out the ids of the driver's class.
 * @param {unknown} value
 * @returns {value is ObjectId}
 */
function isOwnId(value) {
    return Object.prototype.isPrototypeOf.call(ObjectId.prototype, /** @type {object} */ (value));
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
    } else if (isOwnId(value)) {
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
 * @param {ObjectId} id of our class or the driver's
 * @param {number} index
 */
function putId(id, index) {
    if (id["_word0"] === undefined) {
        idBytes.set(id.id, index * ID_SIZE);
        return;
    }
    // Brackets are how TypeScript admits a friend to private fields.
    idWords[3 * index] = id["_word0"];
    idWords[3 * index + 1] = id["_word1"];
    idWords[3 * index + 2] = id["_word2"];
}

/**
 * A copy of an id's bytes: a Buffer where there are Buffers, as in bson.
 * @param {number} index
 * @returns {Uint8Array}
 */
function takeBytes(index) {
    const bytes = NodeBuffer?.allocUnsafe(ID_SIZE) ?? new Uint8Array(ID_SIZE);
    for (let i = 0; i < ID_SIZE; i++) bytes[i] = idBytes[index * ID_SIZE + i];
    return bytes;
}

/**
 * @param {number} index
 * @returns {ObjectId}
 */
function takeId(index) {
    if (driver.Id && driver.readsAtOffset) return new driver.Id(idBytes, index * ID_SIZE);
    if (driver.Id) {
        // The older constructors only test their argument, slowly, and do what the setter does.
        const id = Object.create(driver.Id.prototype);
        id.id = takeBytes(index);
        return id;
    }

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

/**
 * The reserve starts each second at one id and then doubles, so it wastes few counter values.
 * @param {boolean} isSameSecond
 */
function refillReserve(isSameSecond) {
    const size = isSameSecond ? Math.min(2 * reserve.size, RESERVE_CAPACITY) : 1;
    discardReserve();
    check(wasm.reserve(size), Error);
    reserve.start = 1000 * wasm.seconds(ID_CAPACITY);
    reserve.size = size;
    reserve.used = 0;
}

function discardReserve() {
    reserve.start = NaN;
}

/** Returns the index of a new id of the present second. */
function takeReserved() {
    const age = Date.now() - reserve.start;
    const isSameSecond = age >= 0 && age < 1000;
    if (!isSameSecond || reserve.used === reserve.size) refillReserve(isSameSecond);
    return ID_CAPACITY + reserve.used++;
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

/**
 * Later versions of bson copy an id from within an array. Earlier ones keep the array that they are
 * given, and refuse a longer one.
 * @param {DriverClass} Id
 */
function readsAtOffset(Id) {
    try {
        return new Id(new Uint8Array(ID_SIZE + 1).fill(1, 1), 1).id[0] === 1;
    } catch {
        return false;
    }
}

// ---- The interface -----------------------------------------------------------------------------

export class InvalidId extends Error {
    /**
     * @param {string} message
     * @param {number} [position]
     */
    constructor(message, position) {
        super(position === undefined ? message : `${message} (at index ${position})`);
        this.name = "InvalidId";
        this.position = position;
    }
}

export class ObjectId {
    /** @param {IdLike} [value] */
    constructor(value) {
        let index = 0;
        if (value === undefined) index = takeReserved();
        else putValue(value);
        if (driver.Id && new.target === ObjectId) return takeId(index);

        // The 12 bytes. Deep comparisons cannot see #private fields, and would find all equal.
        /** @private @readonly @type {number} */
        this._word0 = idWords[3 * index];
        /** @private @readonly @type {number} */
        this._word1 = idWords[3 * index + 1];
        /** @private @readonly @type {number} */
        this._word2 = idWords[3 * index + 2];
    }

    /** @param {unknown} value */
    static [Symbol.hasInstance](value) {
        if (driver.Id && this === ObjectId && value instanceof driver.Id) return true;
        return Function.prototype[Symbol.hasInstance].call(this, value);
    }

    /** @param {string} text */
    static createFromHexString(text) {
        requireString(text);
        return new ObjectId(text);
    }

    /** @param {string} text */
    static createFromBase64(text) {
        requireString(text);
        if (!/^[\w+/-]{16}$/.test(text)) throw new InvalidId("an ObjectId needs 16 base64 digits");
        const bytes = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
        return new ObjectId(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
    }

    /** @param {Date | number} time */
    static createFromTime(time) {
        return ObjectId.firstAt(time);
    }

    /** @param {Date | number} [time] */
    static generate(time) {
        return (time === undefined ? new ObjectId() : ObjectId.newAt(time)).id;
    }

    /**
     * @param {unknown} value
     * @returns {boolean}
     */
    static isValid(value) {
        if (typeof value === "string") return putHex(value) === 0;
        if (isOwnId(value)) return true;
        if (isBytes(value)) return value.length === ID_SIZE;
        return isBsonId(value) && ObjectId.isValid(value.toHexString());
    }

    /** @param {number} count */
    static newMany(count) {
        if (!Number.isInteger(count) || count < 0 || count >= 2 ** 32) {
            throw new RangeError("the count must be a whole number from 0 to 4294967295");
        }
        // Otherwise a later id would have an earlier count.
        discardReserve();
        /** @type {ObjectId[]} */
        const ids = [];
        while (ids.length < count) {
            const batch = Math.min(count - ids.length, ID_CAPACITY);
            check(wasm.makeMany(batch), Error);
            takeIds(ids, batch);
        }
        return ids;
    }

    /** @param {Date | number} time */
    static newAt(time) {
        return idAt(wasm.makeAt, time);
    }

    /** @param {Date | number} time */
    static firstAt(time) {
        return idAt(wasm.firstAt, time);
    }

    /** @param {Date | number} time */
    static lastAt(time) {
        return idAt(wasm.lastAt, time);
    }

    /**
     * @param {string} text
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

    /** @returns {Uint8Array} */
    get id() {
        putId(this, 0);
        return takeBytes(0);
    }

    get seconds() {
        putId(this, 0);
        return wasm.seconds(0);
    }

    getTimestamp() {
        return new Date(this.seconds * 1000);
    }

    toHexString() {
        putId(this, 0);
        wasm.format();
        return takeHex();
    }

    /** @param {"hex" | "base64"} [encoding] */
    toString(encoding) {
        return encoding === "base64" ? btoa(String.fromCharCode(...this.id)) : this.toHexString();
    }

    toJSON() {
        return this.toHexString();
    }

    /** @param {UUIDMapping} [mapping] */
    toUUID(mapping = "uuid") {
        const number = mappingNamed(mapping);
        putId(this, 0);
        check(wasm.toUuid(number), RangeError);
        return takeText(UUID_LENGTH);
    }

    /**
     * @param {unknown} other
     * @returns {boolean}
     */
    equals(other) {
        if (isOwnId(other)) {
            return this._word2 === other._word2 && this._word1 === other._word1 &&
                this._word0 === other._word0;
        }
        return ObjectId.isValid(other) && this.compare(/** @type {IdLike} */ (other)) === 0;
    }

    /** @param {IdLike} other */
    compare(other) {
        putValue(other);
        putId(this, 1);
        return wasm.compare();
    }

    inspect() {
        return `new ObjectId('${this}')`;
    }

    /**
     * Mongoose may take an id for a filter with fields, which strictQuery then strips, so that it
     * matches every document. It reads this first, and only of what it takes for such a filter.
     * @private
     * @returns {never}
     */
    get $and() {
        throw new TypeError("this ObjectId cannot be a whole filter: write { _id: id }");
    }

    // What bson asks of a value. With a _bsontype it never stores a subdocument: a bson of another
    // version than the one declared throws instead.

    get [BSON_VERSION]() {
        return driver.Id?.prototype[BSON_VERSION] ?? DEFAULT_BSON_VERSION;
    }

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
        bytes.set(idBytes.subarray(0, ID_SIZE), offset);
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
    [Symbol.for("@@mdb.bson.type")]: { value: "ObjectId" },
    [Symbol.for("nodejs.util.inspect.custom")]: { value: ObjectId.prototype.inspect },
});

/**
 * Makes all later ids of a driver's own class. A subclass would not do, since deepStrictEqual
 * compares prototypes. So that class gains our members, as it gains Mongoose's.
 * @param {{ ObjectId?: any, mongo?: { ObjectId: any } }} module mongodb, mongoose or bson
 */
export function useDriver(module) {
    const Id = (module?.mongo ?? module)?.ObjectId;
    if (Id?.prototype?._bsontype !== "ObjectId" || Id === ObjectId) {
        throw new TypeError("the driver must be the module mongodb, mongoose or bson");
    }
    const members = Object.getOwnPropertyDescriptors(ObjectId.prototype);
    for (const name of ["seconds", "compare", "toUUID", "$and"]) {
        if (!(name in Id.prototype)) Object.defineProperty(Id.prototype, name, members[name]);
    }
    driver.Id = Id;
    driver.readsAtOffset = readsAtOffset(Id);
}

/** @param {string} text */
export function extract(text) {
    requireString(text);
    if (text.length > PIECE_LENGTH) {
        throw new InvalidId(`extract reads up to ${PIECE_LENGTH} characters; scan reads more`);
    }
    check(wasm.extract(putText(text)), InvalidId);
    return takeId(0);
}

/** @param {string | Uint8Array} text */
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

export function reseed() {
    discardReserve();
    check(wasm.reseed(), Error);
}
