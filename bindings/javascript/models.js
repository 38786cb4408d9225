// Turns Mongoose's models into rules. docs/rules.md has their syntax.

/**
 * Mongoose does not declare all that its schemas hold, and need not be installed.
 * @typedef {any} Model
 * @typedef {any} Schema
 * @typedef {any} SchemaType
 * @typedef {import("./testing.js").MongooseConnection} Connection
 *
 * @typedef {object} Place
 * @property {string} path from the document's root, with ANY_KEY for the keys of a map
 * @property {string} list the path of the nearest array or map around the value, or ""
 * @property {boolean} isRequired whether each document must have a value here
 * @property {{ ref?: unknown, refPath?: unknown }} options
 *
 * @typedef {{ path: string, list: string, value: unknown }} Condition
 * @typedef {Place & { isText: boolean, choices: string[], conditions: Condition[] }} Field
 * @typedef {Field & { target: Model | undefined }} Reference a field with one of its targets
 */

const ANY_KEY = "$*";

/** @type {Place} */
const ROOT = { path: "", list: "", isRequired: true, options: {} };

/** @type {(parent: string, name: string) => string} */
const join = (parent, name) => (parent ? `${parent}.${name}` : name);

/** @type {(path: string) => string} */
const parentOf = (path) => path.split(".").slice(0, -1).join(".");

// ---- The fields of a schema

/**
 * @param {SchemaType} type
 * @param {Place} place
 * @param {Schema[]} ancestors
 * @returns {Field[]}
 */
function fieldsOfType(type, place, ancestors) {
    const { ref = place.options.ref, refPath = place.options.refPath } = type.options;
    const element = type.$__schemaType ?? type.embeddedSchemaType ?? type.caster;
    const isMap = type.instance === "Map";
    if (isMap || type.instance === "Array") {
        const path = isMap ? join(place.path, ANY_KEY) : place.path;
        const within = { path, list: path, isRequired: false, options: { ref, refPath } };
        if (type.schema) return fieldsOfSchema(type.schema, within, ancestors);
        return element ? fieldsOfType(element, within, ancestors) : [];
    }
    if (type.schema) return fieldsOfSchema(type.schema, place, ancestors);
    return [{ ...place, options: { ref, refPath }, isText: type.instance === "String",
        choices: type.enumValues ?? [], conditions: [] }];
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @param {Schema[]} ancestors
 */
function fieldsOfPaths(schema, place, ancestors) {
    const paths = Object.entries(schema.paths).filter(([name]) => !name.includes(ANY_KEY));
    return paths.flatMap(([name, type]) => {
        const isRequired = place.isRequired && Boolean(type.isRequired)
            && typeof type.originalRequiredValue !== "function";
        const path = join(place.path, name);
        return fieldsOfType(type, { path, list: place.list, isRequired, options: {} }, ancestors);
    });
}

/** @param {Field} field */
function identityOf({ options: { ref, refPath }, ...rest }) {
    return JSON.stringify([rest, /** @type {Model} */ (ref)?.modelName ?? ref, refPath]);
}

/**
 * Its own fields, and those that its discriminators add. Inference finds the deeper levels of a
 * schema that holds itself.
 * @param {Schema} schema
 * @param {Place} place
 * @param {Schema[]} ancestors
 * @returns {Field[]}
 */
function fieldsOfSchema(schema, place, ancestors) {
    if (ancestors.includes(schema)) return [];
    const children = Object.values(schema.discriminators ?? {})
        .filter((child) => !ancestors.includes(child));
    const within = [...ancestors, schema, ...children];
    const own = fieldsOfPaths(schema, place, within);
    const inherited = new Set(own.map(identityOf));
    return own.concat(children.flatMap((child) => {
        const { key, value } = child.discriminatorMapping;
        const condition = { path: join(place.path, key), list: place.list, value };
        return fieldsOfPaths(child, place, within)
            .filter((field) => !inherited.has(identityOf(field)))
            .map((field) => ({ ...field, conditions: [condition, ...field.conditions] }));
    }));
}

// ---- Targets

/**
 * One for each model that the field may name. A target that only a function knows is undefined.
 * @param {Field} field
 * @param {Field[]} fields all those of its collection
 * @param {Connection} connection
 * @returns {Reference[]}
 */
function referencesOf(field, fields, { models }) {
    const { ref, refPath } = /** @type {{ ref: Model, refPath: unknown }} */ (field.options);
    if (typeof refPath !== "string") {
        const target = typeof ref === "string" ? models[ref] : ref?.modelName && ref;
        return [{ ...field, target }];
    }
    const selectors = [refPath, join(parentOf(field.path), refPath)]
        .map((wanted) => fields.filter(({ path }) => path === wanted))
        .find((found) => found.length > 0) ?? [];
    return selectors.flatMap(({ path, list, choices }) =>
        (choices.length > 0 ? choices : Object.keys(models)).map((value) => (
            { ...field, target: models[value],
                conditions: [...field.conditions, { path, list, value }] })));
}

// ---- Rules

/** @param {string} name */
function escapeName(name) {
    return name.replace(/[^\w.\u0080-\uffff-]/g,
        (mark) => `\\x${mark.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** @param {Model} model */
export function collectionOf(model) {
    return /** @type {string} */ (model.collection.collectionName);
}

/**
 * A bare name could be read as a longer one, or as a word of the syntax.
 * @param {Model} model
 */
function quotedCollectionOf(model) {
    return `"${escapeName(collectionOf(model))}"`;
}

/** @param {[string, any][]} entries */
function filterOf(entries) {
    return JSON.stringify(Object.fromEntries(entries.map(([path, value]) =>
        [path, value?.toHexString ? { $oid: value.toHexString() } : value])));
}

/**
 * A `when` sees the value's own subdocument, or else the document, and no single element of another
 * array. It leaves out any condition that lies elsewhere, and the rule then covers more values.
 * @param {Reference} reference
 * @param {Field[]} fields
 */
function whenOf({ path, conditions, isRequired }, fields) {
    const parent = parentOf(path);
    const near = conditions.filter((condition) => parent
        && condition.path.startsWith(`${parent}.`) && condition.list.length <= parent.length);
    const isHidden = (/** @type {Condition} */ condition) => parent && fields.some((field) =>
        `${field.path}.`.startsWith(`${parent}.${condition.path.split(".")[0]}.`));
    const far = conditions.filter((condition) => !condition.list && !isHidden(condition));
    /** @type {[string, unknown][]} */
    const entries = near.length > 0
        ? near.map((condition) => [condition.path.slice(parent.length + 1), condition.value])
        : far.map((condition) => [condition.path, condition.value]);
    return {
        when: entries.length > 0 ? ` when ${filterOf(entries)}` : "",
        isRequired: isRequired && near.length === 0 && far.length === conditions.length,
    };
}

/**
 * What follows the equals sign, for references that share a path and a `when`.
 * @param {(Reference & { when: string })[]} references
 * @param {Connection} connection
 */
function meaningOf(references, connection) {
    const [{ when }] = references;
    const targets = [...new Set(references.map(({ target }) => target))];
    const isElsewhere = (/** @type {Model} */ { db }) =>
        db.name !== connection.name || db.host !== connection.host || db.port !== connection.port;
    if (targets.some(isElsewhere)) return `none${when}`;

    const names = new Set(targets.map(quotedCollectionOf));
    const isHex = references.some(({ isText, target }) =>
        isText && target.schema.paths._id?.instance === "ObjectId");
    const { key, value } = targets[0].schema.discriminatorMapping ?? {};
    const isOneKind = targets.length === 1 && targets[0].baseModelName;
    return [...names].join(",") + when
        + (references.every(({ isRequired }) => isRequired) ? " required" : "")
        + (isHex ? " as-text" : "")
        + (isOneKind ? ` where ${filterOf([[key, value]])}` : "");
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
function groupBy(items, keyOf) {
    /** @type {Map<string, T[]>} */
    const groups = new Map();
    for (const item of items) groups.set(keyOf(item), [...groups.get(keyOf(item)) ?? [], item]);
    return [...groups.values()];
}

/**
 * @param {Model[]} models those of one collection; what one of several requires, another may lack
 * @param {Connection} connection
 */
function rulesOfCollection(models, connection) {
    const root = { ...ROOT, isRequired: models.length === 1 };
    const fields = models.flatMap(({ schema }) => fieldsOfSchema(schema, root, []));
    const references = fields.flatMap((field) => referencesOf(field, fields, connection))
        .map((reference) => ({ ...reference, ...whenOf(reference, fields) }));
    return groupBy(references, ({ path, when }) => path + when)
        .filter((group) => group.every(({ target }) => target))
        .map((group) => {
            const path = group[0].path.split(".")
                .map((name) => (name === ANY_KEY ? "*" : escapeName(name))).join(".");
            return `${quotedCollectionOf(models[0])}.${path}=${meaningOf(group, connection)}`;
        });
}

/** @param {Connection} connection */
export function rulesOf(connection) {
    if (!connection?.models || !("asPromise" in connection)) {
        throw new TypeError("rulesOf takes a Mongoose connection, such as mongoose.connection");
    }
    /** @type {Model[]} */
    const models = Object.values(connection.models);
    return groupBy(models.filter(({ baseModelName }) => !baseModelName), collectionOf)
        .flatMap((group) => rulesOfCollection(group, connection));
}
