// Text from tasks, vendors and models reaches the page through `element` alone, as text nodes.
"use strict";

const PAGE_ROWS = 15;
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const optional = (tag, className, text) => text && element(tag, className, text);

// Sorting. A row with no value, or one that is not ranked, stays at the bottom in both directions.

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

// Transcripts

function link(hit) {
  const title = hit.title || hit.url;
  if (!/^https?:\/\//i.test(hit.url ?? "")) return element("span", "", title);
  const attributes = { href: hit.url, target: "_blank", rel: "noopener noreferrer" };
  return Object.assign(element("a", "", title), attributes);
}

function hitView(hit) {
  const address = hit.title && optional("div", "url", hit.url);
  return element("li", "", link(hit), address, optional("p", "snippet", hit.text));
}

function stepView(step) {
  return element(
    "div",
    "step",
    element("h5", "", step.kind, optional("span", "facts", step.facts)),
    optional("p", "request", step.request),
    optional("p", "problem", step.error),
    optional("p", "snippet", step.text),
    step.hits && element("ol", "hits", ...step.hits.map(hitView)),
  );
}

function verdictView(verdict) {
  const outcome = element("b", "", `${verdict.judge}: ${verdict.outcome}`);
  return element("p", "verdict", outcome, optional("span", "", verdict.reason));
}

function trialView(trial, repeats) {
  return element(
    "div",
    "trial",
    repeats > 1 && element("h5", "", `Repeat ${trial.repeat} of ${repeats}`),
    optional("p", "problem", [trial.problem, trial.error].filter(Boolean).join(". ")),
    optional("p", "answer", trial.answer),
    ...(trial.verdicts ?? []).map(verdictView),
    ...(trial.steps ?? []).map(stepView),
  );
}

function scoreView(score) {
  if (score === null) return Object.assign(element("span", "mark none", "–"), { title: "No score" });
  const [kind, text] = { 0: ["lost", "✕"], 1: ["won", "✓"] }[score] ?? ["part", `${Math.round(score * 100)}`];
  const mark = element("span", `mark ${kind}`, text);
  return Object.assign(mark, { role: "img", ariaLabel: `${Math.round(score * 100)}%` });
}

function switchFor(column, name) {
  const box = Object.assign(element("input"), { type: "checkbox", checked: true });
  box.addEventListener("change", () => (column.hidden = !box.checked));
  return element("label", "", box, name);
}

function openTask(sheet, task) {
  const whole = task.transcripts ?? { ...task, cells: [] };
  const columns = whole.cells.map((trials, n) =>
    element(
      "article",
      "",
      element("h4", "", scoreView(task.scores[n]), sheet.cells[n].name),
      ...trials.map((trial) => trialView(trial, sheet.cells[n].repeats)),
    ),
  );
  byId("task-id").textContent = `Task ${task.id}`;
  byId("task-question").textContent = whole.question ?? "";
  byId("task-gold").textContent = whole.gold ? `Gold: ${whole.gold}` : "";
  byId("task-absent").hidden = Boolean(task.transcripts);
  const switches = columns.length > 3 ? columns.map((column, n) => switchFor(column, sheet.cells[n].name)) : [];
  byId("task-switches").replaceChildren(...switches);
  byId("task-columns").replaceChildren(...columns);
  byId("task").showModal();
  byId("task-columns").scrollTo(0, 0);
}

// The task explorer

const FILTERS = {
  all: () => true,
  disagree: (task) => task.disagree,
  lost: (task) => task.scores.includes(0) && task.scores.every((score) => !score),
  transcript: (task) => task.transcripts,
};

function matching(sheet) {
  const text = byId("search").value.trim().toLowerCase();
  const loser = byId("loser").value;
  return sheet.tasks
    .filter(FILTERS[byId("filter").value])
    .filter((task) => loser === "" || (task.scores[loser] ?? 1) < 1)
    .filter((task) => [task.id, task.question, task.gold].join("\n").toLowerCase().includes(text));
}

function taskRow(sheet, task) {
  const open = element("button", task.transcripts ? "" : "absent", task.question || task.id);
  open.addEventListener("click", () => openTask(sheet, task));
  const facts = [task.question && task.id, task.gold && `gold: ${task.gold}`, !task.transcripts && "no transcript"];
  const note = facts.filter(Boolean).join(" · ");
  const name = Object.assign(element("th", "", open, optional("small", "", note)), { scope: "row" });
  return element("tr", "", name, ...task.scores.map((score) => element("td", "", scoreView(score))));
}

function decompressJson(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(json).json();
}

function explore(sheets) {
  let sheet;
  let first = 0;

  function draw(from) {
    const tasks = matching(sheet);
    const rows = tasks.slice(from, from + PAGE_ROWS);
    first = from;
    byId("tasks").tBodies[0].replaceChildren(...rows.map((task) => taskRow(sheet, task)));
    const range = `${count(from + 1)}–${count(from + rows.length)} of ${count(tasks.length)}`;
    byId("position").textContent = rows.length ? range : "No task matches.";
    // A disabled button would lose the keyboard's focus.
    byId("previous").ariaDisabled = from === 0;
    byId("next").ariaDisabled = from + PAGE_ROWS >= tasks.length;
  }

  function choose() {
    sheet = sheets[byId("sheet").value];
    const names = sheet.cells.map((cell) => cell.name);
    const headings = ["Task", ...names].map((name) => element("th", "", element("span", "", name)));
    byId("tasks").tHead.replaceChildren(element("tr", "", ...headings));
    byId("tasks").classList.toggle("many", names.length > 5);
    byId("loser").replaceChildren(new Option("–", ""), ...names.map((name, n) => new Option(name, n)));
    draw(0);
  }

  byId("sheet").addEventListener("change", choose);
  for (const id of ["filter", "loser", "search"]) byId(id).addEventListener("input", () => draw(0));
  for (const [id, step] of Object.entries({ previous: -PAGE_ROWS, next: PAGE_ROWS })) {
    byId(id).addEventListener("click", () => byId(id).ariaDisabled === "true" || draw(first + step));
  }
  byId("task-close").addEventListener("click", () => byId("task").close());
  choose();
  byId("no-explorer").remove();
  byId("explorer").hidden = false;
}

for (const heading of document.querySelectorAll("th[data-first]")) {
  heading.addEventListener("click", () => sortBy(heading));
}

// A closed <details> prints empty. One that would fill pages is printed only if the reader opened it.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .long)");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});

decompressJson(byId("sheets").textContent).then(explore);
