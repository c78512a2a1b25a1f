// Label the cells of tables of prose, which site.css stacks on a narrow screen.
const MIN_MEAN_CELL_LENGTH = 20;
for (const table of document.querySelectorAll("article table.docutils")) {
  const headers = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
  const cells = [...table.querySelectorAll("td")];
  const meanLength = cells.reduce((sum, cell) => sum + cell.textContent.length, 0) / cells.length;
  if (headers.includes("Verdict") || (headers.length > 2 && meanLength > MIN_MEAN_CELL_LENGTH)) {
    table.classList.add("stackable");
    for (const cell of cells) cell.dataset.label = headers[cell.cellIndex];
  }
}
