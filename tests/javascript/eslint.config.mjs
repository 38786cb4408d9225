// The rules for all of the project's JavaScript. Paths start at the root.
import { fetched } from "./support.mjs";

const globals = fetched("globals");
const FOR_BROWSERS = ["bindings/**/*.js", "src/**/*.js"];

export default [
    fetched("@eslint/js").configs.recommended,
    {
        rules: {
            "eqeqeq": "error",
            "no-eval": "error",
            "no-implied-eval": "error",
            "no-shadow": "error",
            "no-throw-literal": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    { ignores: FOR_BROWSERS, languageOptions: { globals: globals.node } },
    {
        files: ["bindings/javascript/*.js"],
        languageOptions: { globals: globals["shared-node-browser"] },
    },
    { files: ["bindings/page/*.js", "src/**/*.js"], languageOptions: { globals: globals.browser } },
];
