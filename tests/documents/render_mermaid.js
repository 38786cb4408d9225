// render_mermaid.js CHROMIUM: draws the diagram on stdin with Mermaid, and prints it as SVG.
/* global document, mermaid, XMLSerializer */
const fs = require("fs");
const { chromium } = require("playwright-core");

async function main() {
    const browser = await chromium.launch({ executablePath: process.argv[2] });
    try {
        const page = await browser.newPage({ offline: true });
        await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
        console.log(await page.evaluate(async (text) => {
            document.body.innerHTML = (await mermaid.render("diagram", text)).svg;
            return new XMLSerializer().serializeToString(document.body.firstChild);
        }, fs.readFileSync(0, "utf8")));
    } finally {
        await browser.close();
    }
}

main();
