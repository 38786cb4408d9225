/** The `Db` of MongoDB's driver, by its shape, so that any version fits. */
export interface Db {
    readonly databaseName: string;
    listCollections(filter: {}, options: {}): { toArray(): Promise<any[]> };
    collection(name: string): {
        find(filter: {}, options: {}): {
            hasNext(): Promise<boolean>;
            readBufferedDocuments(): any[];
            close(): Promise<void>;
        };
        listIndexes(options: {}): { toArray(): Promise<any[]> };
    };
}

/** Mongoose's `Connection`, by its shape. */
export interface MongooseConnection {
    readonly name: string;
    readonly host: string;
    readonly port: number;
    readonly models: Readonly<Record<string, unknown>>;
    asPromise(): Promise<unknown>;
}

export interface Options {
    /** The path of a rules file, or a list of rules. They come after those of the models. */
    rules?: string | readonly string[];
    /** Collections to leave out. */
    exclude?: readonly string[];
    /** Whether ids with no known target fail too. */
    strict?: boolean;
}

/** `oid` is absent, or failed, or found nothing wrong but could not check everything. */
export class OidError extends Error {}

/**
 * Rejects with an `AssertionError`, which holds the report of `oid refs`, if a reference is broken.
 * A Mongoose connection is checked by the rules of its models too.
 */
export function assertRefs(handle: Db | MongooseConnection, options?: Options): Promise<void>;

/** The rules that a connection's models state, as lines of a rules file. It reads no document. */
export function rulesOf(connection: MongooseConnection): string[];
