// Sorts the table of references by the column whose heading is pressed.
const table = /** @type {HTMLTableElement | null} */ (document.querySelector("#references"));
const headings = [...table?.rows[0].cells ?? []];
const collator = new Intl.Collator("en", { numeric: true });

for (const [column, heading] of headings.entries()) {
    heading.addEventListener("click", () => {
        const isNumber = heading.classList.contains("number");
        const ascends = heading.ariaSort ? heading.ariaSort === "descending" : !isNumber;
        for (const other of headings)
            other.ariaSort = null;
        heading.ariaSort = ascends ? "ascending" : "descending";

        /** @param {HTMLTableRowElement} row */
        const text = (row) => row.cells[column].textContent ?? "";
        const rows = [...table?.tBodies[0].rows ?? []];
        rows.sort((a, b) => (ascends ? 1 : -1) * collator.compare(text(a), text(b)));
        table?.tBodies[0].append(...rows);
    });
}
