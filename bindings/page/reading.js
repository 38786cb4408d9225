// Decides what a text holds: ids, or the reason that it has none.
import { InvalidId, ObjectId, extract, scan } from "../javascript/objectid.js";
import { counted } from "./time.js";

/** @typedef {{ids: ObjectId[], verdict: string}} Reading */

export const UUID_MAPPINGS =
    /** @type {const} */ (["uuid", "uuid-zeros-after", "uuid-zeros-before"]);

const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
const HEX_LENGTH = 24;
const MOST_SLIPS = 3;
const LONGEST_SPELLING = 1000;
const NO_ID = "No id here. An id is 24 hex digits.";

/**
 * @param {() => ObjectId} parse
 * @returns {ObjectId[]} the id, or none if the text is refused
 */
function attempt(parse) {
    try {
        return [parse()];
    } catch (error) {
        if (error instanceof InvalidId) return [];
        throw error;
    }
}

/**
 * @param {string} uuid
 * @returns {Reading}
 */
function readUuid(uuid) {
    const fits = UUID_MAPPINGS.flatMap((mapping) =>
        attempt(() => ObjectId.fromUUID(uuid, mapping)).map((id) => ({ id, mapping })));
    if (fits.length === 0) return { ids: [], verdict: "This is a UUID, but no id maps to it." };
    const mappings = fits.map(({ mapping }) => `“${mapping}”`).join(" or ");
    return { ids: fits.map(({ id }) => id), verdict: `A UUID, read by the mapping ${mappings}.` };
}

/** @param {string} word */
function countDigits(word) {
    return word.replace(/[^\da-f]/gi, "").length;
}

/**
 * Names the first character that spoils a word, if the word is otherwise an id.
 * @param {string} word
 */
function blameCharacter(word) {
    const characters = [...word];
    const digits = countDigits(word);
    const slips = characters.length - digits;
    const hasLength = characters.length === HEX_LENGTH || digits === HEX_LENGTH;
    if (!hasLength || slips === 0 || slips > MOST_SLIPS) return undefined;

    const at = characters.findIndex((character) => countDigits(character) === 0);
    const code = characters[at].codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    const name = /[!-~]/.test(characters[at]) ? `“${characters[at]}”` : `U+${code}`;
    return `Character ${at + 1} of the id, ${name}, is not a hex digit (0–9, a–f).`;
}

/** @param {string[]} words */
function mostLikeAnId(words) {
    /** @param {string} word */
    const distance = (word) => Math.abs(countDigits(word) - HEX_LENGTH);
    return words.reduce((a, b) => (distance(b) < distance(a) ? b : a));
}

/**
 * Says what is wrong with the word that is most like an id, if any is much like one.
 * @param {string} text
 */
function diagnose(text) {
    const word = mostLikeAnId(text.split(/[\s\p{P}<>=+|`$]+/u)).replace(/^0x/i, "");
    const run = mostLikeAnId(word.split(/[^\da-f]/i));
    const excess = run.length - HEX_LENGTH;
    if (excess === 0) return "These 24 hex digits are part of a longer word, so they are no id.";

    const isLoneNumber = run === text.trim() && /\d/.test(run);
    const miscount = `This has ${counted(run.length, "hex digit")}, and an id has 24: ` +
        `${Math.abs(excess)} too ${excess < 0 ? "few" : "many"}.`;
    const isNear = isLoneNumber || Math.abs(excess) <= MOST_SLIPS;
    return blameCharacter(word) ?? (isNear ? miscount : NO_ID);
}

/**
 * @param {string} text
 * @returns {Reading} each id once, in the order of the text
 */
export function read(text) {
    const found = scan(text);
    if (found.length > 0) {
        const ids = [...new Map(found.map((id) => [id.toHexString(), id])).values()];
        const repeats = found.length - ids.length;
        const aside = repeats > 0 ? `, not counting ${counted(repeats, "repeat")}` : "";
        return { ids, verdict: `Found ${counted(ids.length, "id")}${aside}.` };
    }
    if (text.length > LONGEST_SPELLING) {
        return { ids: [], verdict: `No id in these ${counted(text.length, "character")}.` };
    }
    const [uuid, another] = text.match(UUID) ?? [];
    if (another) return { ids: [], verdict: "No id here. UUIDs are read one at a time." };
    if (uuid) return readUuid(uuid);

    const ids = attempt(() => extract(text));
    return { ids, verdict: ids.length > 0 ? "Found 1 id, as 12 bytes." : diagnose(text) };
}
