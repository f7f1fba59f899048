// The controls, and the list of tasks under them.

const PAGE_ROWS = 15;
const QUESTION_CHARS = 200;
const GOLD_CHARS = 100;
const CELL_CONTROLS = ["flagged", "right", "wrong"];

const lastPage = (tasks) => Math.max(Math.ceil(tasks.length / PAGE_ROWS), 1);

function shortened(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length).join("")}…` : text;
}

function drawControls(view, sheets) {
  byId("dataset").selectedIndex = sheets.indexOf(view.sheet);
  for (const id of CELL_CONTROLS) {
    const options = view.sheet.cells.map((cell) => new Option(cellTitle(cell), cell.column));
    byId(id).replaceChildren(new Option("Any", ""), ...options);
    byId(id).value = view[id]?.column ?? "";
  }
  byId("flagged").parentElement.hidden = !view.showsFlag;
  byId("show").value = view.show;
  byId("cause").value = view.cause;
  // Setting it anew would move the caret.
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("clear").hidden = !filterName(view);
  byId("clear").href = listAddress({ sheet: view.sheet });
}

// What the controls ask for. Another dataset has other cells, so no vendor stays chosen in it.
function readControls(view, sheets) {
  const sheet = sheets[byId("dataset").selectedIndex];
  const chosen = { sheet, show: byId("show").value, cause: byId("cause").value, search: byId("search").value };
  if (sheet === view.sheet) {
    for (const id of CELL_CONTROLS) chosen[id] = sheet.cells[byId(id).value];
  }
  return chosen;
}

function taskRow(task, view, cells) {
  const open = element("a", task.transcripts ? "" : "absent", shortened(task.question || task.id, QUESTION_CHARS));
  open.href = addressOf({ ...view, task, hide: [] });
  const facts = [
    task.question && task.id,
    task.gold && `gold: ${shortened(task.gold, GOLD_CHARS)}`,
    view.wrong && causesText(task, view.wrong),
    !task.transcripts && "no transcript",
  ];
  const name = element("th", "", open, optional("small", "", facts.filter(Boolean).join(" · ")));
  name.scope = "row";
  const scores = cells.map((cell) => {
    const score = element("td", "", scoreView(task.scores[cell.column]));
    score.title = causesText(task, cell);
    return score;
  });
  return element("tr", "", name, ...scores);
}

function drawRows(tasks, view) {
  const cells = cellsInOrder(view);
  const headings = ["Task", ...cells.map(cellTitle)].map((name) => element("th", "", element("span", "", name)));
  const body = element("tbody");
  for (const task of tasks) body.append(taskRow(task, view, cells));
  byId("tasks").replaceChildren(element("thead", "", element("tr", "", ...headings)), body);
  byId("tasks").classList.toggle("many", cells.length > 5);
}

function drawList(tasks, view, sheets) {
  const first = (view.page - 1) * PAGE_ROWS;
  const rows = tasks.slice(first, first + PAGE_ROWS);
  drawRows(rows, view);

  const name = [sheets.length > 1 && view.sheet.title, filterName(view)].filter(Boolean).join(" · ");
  byId("list-name").textContent = `${name || "No filter"}: ${matchesText(tasks, view)}`;
  const range = `${count(first + 1)}–${count(first + rows.length)} of ${count(tasks.length)}`;
  byId("position").textContent = rows.length ? range : "No task matches.";
  byId("previous").ariaDisabled = view.page === 1;
  byId("next").ariaDisabled = view.page === lastPage(tasks);
}

function drawUnknown(unknown) {
  byId("unknown").hidden = unknown.length === 0;
  const nouns = new Intl.ListFormat("en").format(unknown);
  byId("unknown").textContent = `The address names ${nouns} that this report does not have. That part is ignored.`;
}
