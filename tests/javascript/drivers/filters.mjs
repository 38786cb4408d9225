// filters.mjs found | foreign | unknown: gives Mongoose an id as a whole filter, with the id in
// Mongoose's class, another driver's or none. It must touch that document alone, or throw.
import assert from "node:assert/strict";
import mongoose from "mongoose";

const mode = process.argv[2];
const { ObjectId, useDriver } =
    await import(mode === "unknown" ? "./node_modules/objectid/objectid.js" : "objectid");
// As a module, bson has a second class. So it is with a bundle, or with two drivers.
if (mode === "foreign") useDriver(await import("bson"));

await mongoose.connect(process.env.MONGODB_URI);
const CALLS = {
    deleteMany: [], deleteOne: [], findOneAndDelete: [],
    updateMany: [{ n: 1 }], updateOne: [{ n: 1 }], replaceOne: [{ n: 1 }],
    findOneAndUpdate: [{ n: 1 }], findOneAndReplace: [{ n: 1 }],
};

for (const strictQuery of [true, false]) {
    const schema = new mongoose.Schema({ n: Number }, { strictQuery });
    const Item = mongoose.model(`Item${strictQuery}`, schema, "items");
    for (const [call, rest] of Object.entries(CALLS)) {
        const ids = ObjectId.newMany(3).map(String).sort();
        await Item.deleteMany({});
        await Item.insertMany(ids.map((_id) => ({ _id, n: 0 })));
        let expected = [ids[0], ids[2]];
        try {
            await Item[call](new ObjectId(ids[1]), ...rest);
        } catch (error) {
            // Mongoose 9 finds and deletes by an id of its own class.
            const isSupported = mode === "found" && parseInt(mongoose.version) >= 9;
            if (isSupported && call.startsWith("delete")) throw error;
            assert.match(error.message, /cannot be a whole filter|"filter" .* must be an object/);
            expected = ids;
        }
        const untouched = await Item.find({ n: 0 }).sort("_id");
        assert.deepEqual(untouched.map(({ id }) => id), expected, `${call}, ${strictQuery}`);
    }
}

useDriver(mongoose);
assert.ok(new ObjectId() instanceof mongoose.mongo.ObjectId);
await mongoose.disconnect();
