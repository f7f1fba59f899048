// Sorting a leaderboard. A row with no value, or one that is not ranked, stays at the bottom in both directions.

function sortBy(heading) {
  const table = heading.closest("table");
  const before = heading.getAttribute("aria-sort");
  const order = { ascending: "descending", descending: "ascending" }[before] ?? heading.dataset.first;
  table.querySelectorAll("[aria-sort]").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", order);

  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const last = (row) => 2 * row.classList.contains("unranked") + (value(row) === "");
  const compare = "text" in heading.dataset ? (a, b) => a.localeCompare(b) : (a, b) => a - b;
  const sign = order === "ascending" ? 1 : -1;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => last(a) - last(b) || sign * compare(value(a), value(b))));
}

for (const heading of document.querySelectorAll("th[data-first]")) {
  heading.addEventListener("click", () => sortBy(heading));
}
