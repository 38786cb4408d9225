// Reads dropped files as one text.

const LARGEST_TOTAL_MB = 100;
const GZIP = "1f8b";
const OTHER_COMPRESSIONS = { zip: "504b0304", zstd: "28b52ffd", xz: "fd377a58", bzip2: "425a68" };
const ENCODINGS = { "utf-16le": "fffe", "utf-16be": "feff" };

/**
 * The name of the format whose first bytes a file has.
 * @param {Blob} file
 * @param {Record<string, string>} formats the first bytes of each, in hex
 */
async function formatOf(file, formats) {
    const bytes = new Uint8Array(await file.slice(0, 4).arrayBuffer());
    const start = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    return Object.keys(formats).find((name) => start.startsWith(formats[name]));
}

/**
 * Stops as soon as the result is larger than `room`.
 * @param {Blob} file
 * @param {number} room
 */
async function gunzip(file, room) {
    const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
    const parts = [];
    for (let size = 0; size <= room;) {
        const { done, value } = await reader.read().catch(() => {
            throw new Error("It is damaged, or is several gzip files joined. Unpack it first.");
        });
        if (done) break;
        parts.push(value);
        size += value.length;
    }
    await reader.cancel();
    return new Blob(parts);
}

/**
 * @param {Blob} file
 * @param {number} room
 */
async function readFile(file, room) {
    const plain = await formatOf(file, { gzip: GZIP }) ? await gunzip(file, room) : file;
    if (plain.size > room) throw new Error(`Drop up to ${LARGEST_TOTAL_MB} MB, once unpacked.`);
    const compression = await formatOf(plain, OTHER_COMPRESSIONS);
    if (compression) throw new Error(`It is packed with ${compression}. Unpack it first.`);
    const decoder = new TextDecoder(await formatOf(plain, ENCODINGS));
    return { text: decoder.decode(await plain.arrayBuffer()), size: plain.size };
}

/**
 * @param {File[]} files
 * @throws {Error} with a message for the user, if any one cannot be read whole
 */
export async function readFiles(files) {
    const texts = [];
    let room = LARGEST_TOTAL_MB * 1e6;
    for (const file of files) {
        const { text, size } = await readFile(file, room).catch((error) => {
            throw new Error(`Cannot read ${file.name}. ${error.message}`);
        });
        texts.push(text);
        room -= size;
    }
    return texts.join("\n");
}
