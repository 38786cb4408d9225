// Compiled against the installed package's declarations. Each misuse must be an error.
import { InvalidId, ObjectId, extract, reseed, scan, type UUIDMapping } from "objectid";
import { assertRefs } from "objectid/testing";

const mapping: UUIDMapping = "uuid-zeros-after";
const id: ObjectId = new ObjectId(extract(""));

export const ids: ObjectId[] = [
    ...scan(new Uint8Array()),
    ...ObjectId.newMany(2),
    ObjectId.newAt(new Date()),
    ObjectId.firstAt(0),
    ObjectId.createFromTime(0),
    ObjectId.createFromBase64(id.toString("base64")),
    ObjectId.fromUUID(id.toUUID(mapping), mapping),
];
export const facts: [string, Uint8Array, Date, number, boolean, number, void] = [
    id.toHexString(), id.id, id.getTimestamp(), id.seconds, id.equals(null), id.compare(id),
    reseed(),
];
export const position: number | undefined = new InvalidId("").position;

// @ts-expect-error an id is no text
export const text: string = id;
// @ts-expect-error a number is no id
new ObjectId(5);
// @ts-expect-error there is no such mapping
id.toUUID("v4");
// @ts-expect-error a text is no time
ObjectId.firstAt("2024-03-05");
// @ts-expect-error an id does not change
id.seconds = 0;
// @ts-expect-error the representation is private
id._word0;
// @ts-expect-error a URI is no handle
await assertRefs("mongodb://localhost/app");
