// An application that has the driver. It must compile, and run against the server at MONGODB_URI.
import assert from "node:assert/strict";
import * as mongodb from "mongodb";
import { ObjectId, scan } from "objectid";
import { assertRefs } from "objectid/testing";

const client = new mongodb.MongoClient(process.env.MONGODB_URI!);
const users = client.db().collection<{ _id: mongodb.ObjectId; friends?: ObjectId[] }>("users");
const [id, friends] = [new ObjectId(), ObjectId.newMany(3)];

await users.insertOne({ _id: id, friends });
await client.db().collection("users").insertMany(friends.map((_id) => ({ _id })));
const found = await users.findOne({ _id: id });
assert.deepStrictEqual(found, { _id: id, friends: scan(friends.join()) });
assert.notDeepStrictEqual(friends[0], friends[1]);
assert.ok(id instanceof mongodb.ObjectId && found._id instanceof ObjectId);
assert.equal(await users.countDocuments({ _id: { $gte: ObjectId.firstAt(id.seconds) } }), 4);

assert.deepStrictEqual(ObjectId.fromUUID(new ObjectId(found._id).toUUID()), id);
assert.deepStrictEqual([id.compare(found._id), id.compare(ObjectId.firstAt(0))], [0, 1]);
assert.deepStrictEqual(ObjectId.createFromBase64(id.toString("base64")), id);

class UserId extends ObjectId {}
assert.ok(await users.findOne({ _id: new UserId(id) }));
assert.ok(!(new ObjectId() instanceof UserId));

await assert.rejects(users.deleteMany(id));
assert.equal(await users.countDocuments(), 4);

// The last of these come in a later batch than the first.
await users.insertMany(ObjectId.newMany(300).map((_id) => ({ _id, friends })));
await assertRefs(client.db());
await users.deleteOne({ _id: friends[0] });
await assert.rejects(assertRefs(client.db()), / 301 of 903 .*users\.friends -> users/s);
await client.close();
