// An application that has Mongoose. It must compile, and run against the server at MONGODB_URI.
import assert from "node:assert/strict";
import mongoose from "mongoose";
import { ObjectId } from "objectid";
import { assertRefs, rulesOf } from "objectid/testing";

await mongoose.connect(process.env.MONGODB_URI!);
const User = mongoose.model("User", new mongoose.Schema({
    name: String,
    boss: { type: mongoose.Schema.Types.ObjectId, ref: "User" },
}));
const [boss, id]: mongoose.Types.ObjectId[] = ObjectId.newMany(2);

await User.create([{ _id: boss, name: "boss" }, { _id: id, boss }]);
const found = await User.findById(id).populate<{ boss: { name: string } }>("boss").orFail();
assert.deepStrictEqual(found._id, id);
assert.equal(found.boss.name, "boss");
await assertRefs(mongoose.connection.db!, { rules: rulesOf(mongoose.connection) });
await assertRefs(mongoose.connection, { strict: true });
await mongoose.disconnect();
