// read_report.js CHROMIUM FILE...: opens each report, uses it, and prints what it saw as JSON.
/* global document, getComputedStyle, innerWidth */
const { pathToFileURL } = require("url");
const { chromium } = require("playwright-core");

async function read(browser, file) {
    const page = await browser.newPage({ offline: true, viewport: { width: 375, height: 700 } });
    const seen = { requests: 0, errors: [], colours: [], orders: [] };
    page.on("request", () => seen.requests++);
    page.on("pageerror", (error) => seen.errors.push(error.message));
    page.on("console", (message) => seen.errors.push(message.text()));
    await page.goto(pathToFileURL(file).href);
    const texts = (selector) => page.locator(selector).allTextContents();
    for (const selector of ["h1", "h2", "code", "script", "img", ".node text", ".gap"])
        seen[selector] = await texts(selector);
    seen.fits = await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

    // The diagram and the table take the focus before the first two headings do.
    for (const keys of [[], ["Tab", "Tab", "Tab", "Enter"], ["Tab", "Enter", "Space"]]) {
        for (const key of keys)
            await page.keyboard.press(key);
        seen.orders.push(await texts("#references td:first-child"));
    }
    for (const [media, colorScheme] of [["screen", "light"], ["screen", "dark"], ["print", "dark"]]) {
        await page.emulateMedia({ media, colorScheme });
        seen.colours.push(await page.evaluate(() => getComputedStyle(document.body).color));
    }
    return seen;
}

async function main() {
    const browser = await chromium.launch({ executablePath: process.argv[2] });
    try {
        for (const file of process.argv.slice(3))
            console.log(JSON.stringify(await read(browser, file)));
    } finally {
        await browser.close();
    }
}

main();
