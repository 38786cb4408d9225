// Prints the page as one file, with a policy that admits only its own script and style.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const IMPORT = /^import (\w+|\{[^}]*\}) from "(\.[^"]+)";$/gm;
const EXPORT = /^export ((?:async )?(?:function\*?|class|const) (\w+))/gm;

/** @param {string} name */
function read(name) {
    return readFileSync(new URL(name, import.meta.url), "utf8").replaceAll("\r\n", "\n");
}

/**
 * Adds a module after those that it imports, each in a scope of its own.
 * @param {Map<string, {name: string, code: string}>} modules by URL
 * @param {string} url
 * @returns {string} the name of the variable that holds its exports
 */
function addModule(modules, url) {
    const known = modules.get(url);
    if (known) return known.name;

    const source = read(url);
    const exported = [...source.matchAll(EXPORT)].map((match) => match[2]);
    const body = source
        .replace(IMPORT, (_, names, path) =>
            `const ${names} = ${addModule(modules, new URL(path, url).href)};`)
        .replace(EXPORT, "$1")
        .replace(/^export default /m, "return ");
    const stray = body.match(/^(import|export)\b.*|<\/script|<!--/im);
    if (stray) throw new Error(`${url}: cannot inline ${stray[0]}`);

    const name = `module${modules.size}`;
    const ending = exported.length > 0 ? `return { ${exported.join(", ")} };\n` : "";
    modules.set(url, { name, code: `const ${name} = await (async () => {\n${body}${ending}})();` });
    return name;
}

/** @param {string} text */
function hashOf(text) {
    return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

const modules = new Map();
addModule(modules, new URL("main.js", import.meta.url).href);
const script = [...modules.values()].map(({ code }) => code).join("\n\n");
const style = read("page.css");
const policy = `default-src 'none'; script-src ${hashOf(script)} 'wasm-unsafe-eval'; ` +
    `style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'; ` +
    "require-trusted-types-for 'script'";

/** @type {Record<string, string>} */
const parts = { policy, script, style };
const template = read("page.html");
process.stdout.write(template.replace(/\{\{(\w+)\}\}/g, (all, name) => parts[name] ?? all));
