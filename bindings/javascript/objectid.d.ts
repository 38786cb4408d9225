// An id has the type of the application's driver, as it has its class. The type of a package that
// is not installed is `any`.

// @ts-ignore
import type { Types as MongooseTypes } from "mongoose";
// @ts-ignore
import type { ObjectId as MongodbId } from "mongodb";
// @ts-ignore
import type { ObjectId as BsonId } from "bson";

type IfInstalled<Id, Otherwise> = [unknown] extends [Id] ? Otherwise : Id;
type DriverId =
    IfInstalled<MongooseTypes.ObjectId, IfInstalled<MongodbId, IfInstalled<BsonId, PlainId>>>;

/** What an id has in common with a driver's. */
interface PlainId {
    readonly _bsontype: "ObjectId";
    /** The 12 bytes, as a Buffer where there are Buffers. */
    readonly id: Uint8Array;
    getTimestamp(): Date;
    /** 24 lower-case hex digits. */
    toHexString(): string;
    toString(encoding?: "hex" | "base64"): string;
    toJSON(): string;
    inspect(): string;
    /** Whether `other` is this id, or its hex. */
    equals(other: IdLike | null | undefined): boolean;
}

export type UUIDMapping = "uuid" | "uuid-zeros-after" | "uuid-zeros-before";
export type BsonObjectId = { readonly _bsontype: string; toHexString(): string };
export type IdLike = string | Uint8Array | BsonObjectId;

export interface ObjectId extends DriverId {
    /** The Unix second in which the id was made. */
    readonly seconds: number;
    /** -1, 0 or 1, in MongoDB's order. */
    compare(other: IdLike): number;
    /** A UUID that maps back to this id, and sorts as it does. */
    toUUID(mapping?: UUIDMapping): string;
}

/** A time is a Date, or Unix seconds. One outside 1970 to 2106 throws a RangeError. */
export declare const ObjectId: {
    /** Makes a new id, or reads one from 24 hex digits, 12 bytes or an ObjectId. */
    new (value?: IdLike): ObjectId;
    readonly prototype: ObjectId;
    /** Reads exactly 24 hex digits. Unlike the constructor, it makes no new id of `undefined`. */
    createFromHexString(text: string): ObjectId;
    /** Reads exactly 16 digits of base64, in either alphabet. */
    createFromBase64(text: string): ObjectId;
    /** The name that bson has for firstAt. */
    createFromTime(time: Date | number): ObjectId;
    /** The bytes of a new id. */
    generate(time?: Date | number): Uint8Array;
    /** Whether the constructor would read this value as an id. */
    isValid(value: unknown): boolean;
    /** Makes `count` new ids. */
    newMany(count: number): ObjectId[];
    /** Makes a unique id for a time. */
    newAt(time: Date | number): ObjectId;
    /** The least id of a second: a bound for a query, and not unique. */
    firstAt(time: Date | number): ObjectId;
    /** The greatest id of a second: a bound for a query, and not unique. */
    lastAt(time: Date | number): ObjectId;
    /** The reverse of toUUID. Throws InvalidId if no id maps to the UUID. */
    fromUUID(text: string, mapping?: UUIDMapping): ObjectId;
};

/** A text or bytes that are no ObjectId. */
export declare class InvalidId extends Error {
    constructor(message: string, position?: number);
    /** The index at which a text stops being 24 hex digits. Other faults have none. */
    position: number | undefined;
}

/**
 * Reads the one id in what a person pastes, in any spelling, of up to 65,536 characters. Throws
 * InvalidId if it holds none, or different ones.
 */
export declare function extract(text: string): ObjectId;

/** Every id in a text of any length, in order and with repeats. */
export declare function scan(text: string | Uint8Array): ObjectId[];

/** Draws a new random value. Call it after a snapshot of the machine or process is restored. */
export declare function reseed(): void;

/** Makes all later ids of the class of this module: mongodb, mongoose or bson. */
export declare function useDriver(driver: { ObjectId: unknown } | { mongo: unknown }): void;

export {};
