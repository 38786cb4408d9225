// rulesOf and assertRefs, in an application that has Mongoose, with the server at MONGODB_URI.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import mongoose from "mongoose";
import { assertRefs, rulesOf } from "objectid/testing";

const { Schema } = mongoose;
const { ObjectId } = Schema.Types;
const newId = () => new mongoose.Types.ObjectId();
const ref = (name, more) => ({ type: ObjectId, ref: name, ...more });

const main = await mongoose.createConnection(process.env.MONGODB_URI,
    { autoCreate: false, autoIndex: false }).asPromise();
after(() => main.close());

/** A database of its own, with the model User. */
function open(name) {
    const connection = main.useDb(`${main.name}-${name}`);
    return [connection, connection.model("User", new Schema({}))];
}

async function brokenPaths(handle, options) {
    const error = await assertRefs(handle, options).then(() => assert.fail("it passed"), (e) => e);
    assert.match(error.message, /broken, in/);
    assert.ok(error instanceof assert.AssertionError);
    assert.doesNotMatch(error.message, /What to run next|spelling/);
    const examples = /^(\S.*) -> .*\n {2}\w.* in _id | in _id .* {2}at (.*)/gm;
    return [...error.message.matchAll(examples)].map(([, first, later]) => first ?? later).sort();
}

test("each shape of reference has its rule, passes when whole, and fails when not", async () => {
    const [connection, User] = open("shapes");
    const Admin = User.discriminator("Admin", new Schema({}));
    const Photo = connection.model("Photo", new Schema({ _id: Number }));
    const event = new Schema({}, { discriminatorKey: "kind" });
    const schema = new Schema({
        author: ref("User", { required: true }),
        editor: ref(User, { required: () => false }),
        approver: ref("Admin"),
        hex: { type: String, ref: "User" },
        likes: { type: [ObjectId], ref: "User", required: true },
        grid: [[ref("User")]],
        meta: { by: ref("User", { required: [true, "who?"] }) },
        draft: new Schema({ by: ref("User", { required: true }) }),
        roles: { type: Map, of: ref("User") },
        votes: { type: Map, of: new Schema({ by: [ref("User")] }) },
        on: { type: Schema.Types.Mixed, refPath: "onModel" },
        onModel: { type: String, enum: ["User", "Photo"] },
        links: [{ to: { type: ObjectId, refPath: "links.model" },
            model: { type: String, enum: ["User"] } }],
        items: [{ type: Schema.Types.Mixed, refPath: "itemModels" }],
        itemModels: [{ type: String, enum: ["User", "Photo"] }],
        events: [event],
        chosen: { type: ObjectId, ref: () => "User" },
        unknown: ref("NotImported"),
        remote: ref(open("other")[1]),
    });
    schema.path("events").discriminator("Liked", new Schema({ what: ref("User") }));
    schema.path("events").discriminator("Shown",
        new Schema({ what: { type: Number, ref: "Photo" } }));
    const Post = connection.model("Post", schema);
    const Review = Post.discriminator("Review",
        new Schema({ critic: ref("User", { required: true }) }), "review");

    assert.deepEqual(rulesOf(connection), [
        `author="users" required`,
        `editor="users"`,
        `approver="users" where {"__t":"Admin"}`,
        `hex="users" as-text`,
        `likes="users"`,
        `grid="users"`,
        `meta.by="users" required`,
        `draft.by="users"`,
        `roles.*="users"`,
        `votes.*.by="users"`,
        `on="users" when {"onModel":"User"}`,
        `on="photos" when {"onModel":"Photo"}`,
        `links.to="users" when {"model":"User"}`,
        `items="users","photos"`,
        `events.what="users" when {"kind":"Liked"}`,
        `events.what="photos" when {"kind":"Shown"}`,
        `remote=none`,
        `critic="users" when {"__t":"review"} required`,
    ].map((rule) => `"posts".${rule}`));
    await assertRefs(connection);

    const [{ _id: id }, photo] = [await Admin.create({}), await Photo.create({ _id: 7 })];
    const least = { author: id, meta: { by: id } };
    await Post.create({ ...least, on: photo._id, onModel: "Photo", remote: newId() });
    await Review.create({
        ...least, editor: id, approver: id, hex: String(id), likes: [id], grid: [[id]],
        draft: { by: id }, roles: { owner: id }, votes: { up: { by: [id] } }, on: id,
        onModel: "User", links: [{ to: id, model: "User" }], items: [id, 7],
        itemModels: ["User", "Photo"], critic: id,
        events: [{ kind: "Liked", what: id }, { kind: "Shown", what: 7 }],
    });
    await assertRefs(connection);

    await Post.collection.updateMany({}, { $unset: { critic: 1 } });
    await User.collection.updateOne({}, { $unset: { __t: 1 } });
    assert.deepEqual(await brokenPaths(connection), ["posts.approver", "posts.critic"]);

    await User.deleteMany();
    assert.deepEqual(await brokenPaths(connection), ["approver", "author", "critic", "draft.by",
        "editor", "events.what", "grid", "hex", "items", "likes", "links.to", "meta.by", "on",
        "roles.*", "votes.*.by"].map((path) => `posts.${path}`));
});

test("odd names stay names", async () => {
    const [connection] = open("names");
    const Odd = connection.model("Odd", new Schema({}), 'none, "é" #1:\\ required');
    const names = ["a=b", "*", ' "x" #', "é\\"];
    const Post = connection.model("Post",
        new Schema(Object.fromEntries(names.map((name) => [name, ref("Odd")]))), "# a.b=c");
    const { _id } = await Odd.create({});
    await Post.collection.insertOne(Object.fromEntries(names.map((name) => [name, _id])));
    await assertRefs(connection, { strict: true });
    await Odd.collection.drop();
    assert.equal((await brokenPaths(connection)).length, names.length);
});

test("a view, a shared _id, a shared collection and a schema that holds itself", async () => {
    const [connection, User] = open("unusual");
    await connection.db.createCollection("actives", { viewOn: "users", pipeline: [] });
    connection.model("Active", new Schema({}));
    const reply = new Schema({ by: ref("Active") });
    reply.add({ replies: [reply] });
    const Profile = connection.model("Profile", new Schema({ _id: ref("User"), wall: [reply] }));
    connection.model("Seller", new Schema({ boss: ref("User", { required: true }) },
        { _id: false }), "profiles");

    const { _id } = await User.create({});
    await Profile.create({ _id, wall: [{ by: _id }] });
    await assertRefs(connection);
    await User.deleteMany();
    assert.deepEqual(await brokenPaths(connection), ["profiles._id", "profiles.wall.by"]);
});

test("the options, and errors that are no pass", async () => {
    const [connection] = open("options");
    const Post = connection.model("Post", new Schema({ author: ref("User"), text: String }));
    await Post.insertMany(Array(30).fill({ author: newId(), text: "x".repeat(100000) }));
    const { db } = connection;

    writeFileSync("app.refs", "posts.author=users\n");
    for (const rules of ["app.refs", rulesOf(connection)]) {
        assert.deepEqual(await brokenPaths(db, { rules }), ["posts.author"]);
    }
    await assertRefs(connection, { rules: ["posts.author=none"] });
    await assertRefs(connection, { exclude: ["posts", "sessions"] });
    await assert.rejects(assertRefs(db, { strict: true }), /no known target/);

    await assert.rejects(assertRefs(db, { rules: ["", "posts.author=users where {"] }),
        { name: "OidError", message: /oid refs: rules: line 2/ });
    await db.collection("links").insertOne({ to: { $ref: "a", $id: newId(), $db: "elsewhere" } });
    await assert.rejects(assertRefs(db), { name: "OidError", message: /Not everything/ });
    await assert.rejects(assertRefs(mongoose), TypeError);
    await assert.rejects(assertRefs(mongoose.connection), /not open/);

    const closed = await mongoose.createConnection(process.env.MONGODB_URI).asPromise();
    await closed.close();
    await assert.rejects(assertRefs(closed), { name: "MongoNotConnectedError" });

    process.env.PATH = ".";
    await assert.rejects(assertRefs(db), { name: "OidError", message: /cmake --install/ });
});
