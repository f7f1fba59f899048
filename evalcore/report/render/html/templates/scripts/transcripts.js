// One task, with each cell's transcripts side by side.

function markedText(tag, className, text, highlight) {
  return text && element(tag, className, ...highlight(text));
}

function hitView(hit, highlight) {
  const isOnTheWeb = /^https?:\/\//i.test(hit.url ?? "");
  const title = markedText(isOnTheWeb ? "a" : "span", "", hit.title || hit.url, highlight);
  if (isOnTheWeb) Object.assign(title, { href: hit.url, target: "_blank", rel: "noopener noreferrer" });
  const address = hit.title && markedText("div", "url", hit.url, highlight);
  const date = optional("div", "url", hit.published);
  return element("li", "", title, address, date, markedText("p", "snippet", hit.text, highlight));
}

function stepView(step, highlight) {
  const isRetrieved = step.kind !== "model";
  return element(
    "div",
    "step",
    element("h5", "", step.kind, optional("span", "facts", step.facts)),
    optional("p", "request", step.request),
    optional("p", "problem", step.error),
    isRetrieved ? markedText("p", "snippet", step.text, highlight) : optional("p", "snippet", step.text),
    step.cutAway && element("p", "problem", "Cut by our budget, so the model never saw:"),
    step.cutAway && element("ul", "hits", ...step.cutAway.map((hit) => hitView(hit, highlight))),
    step.cutAway && element("p", "", "What it saw:"),
    step.hits && element("ol", "hits", ...step.hits.map((hit) => hitView(hit, highlight))),
  );
}

function verdictView(verdict) {
  const outcome = element("b", "", `${verdict.judge}: ${verdict.outcome}`);
  return element("p", "verdict", outcome, optional("span", "", verdict.reason));
}

function trialView(trial, repeats, highlight) {
  return element(
    "div",
    "trial",
    repeats > 1 && trial.repeat && element("h5", "", `Repeat ${trial.repeat} of ${repeats}`),
    optional("p", "problem", [trial.problem, trial.error].filter(Boolean).join(". ")),
    optional("p", "answer", trial.answer),
    ...(trial.verdicts ?? []).map(verdictView),
    optional("p", "note", trial.cut && `${trial.cut} The model saw more: evalcore show DIR TASK --full`),
    ...(trial.steps ?? []).map((step) => stepView(step, highlight)),
  );
}

function columnView(task, cell, highlight) {
  const trials = task.transcripts?.cells[cell.column] ?? [];
  const score = scoreView(task.scores[cell.column]);
  const heading = element("h4", "", score, cellTitle(cell), optional("small", "", causesText(task, cell)));
  return element("article", "", heading, ...trials.map((trial) => trialView(trial, cell.repeats, highlight)));
}

function switchView(task, cell) {
  const box = Object.assign(element("input"), { type: "checkbox", value: cell.name });
  return element("label", "", box, cellTitle(cell), scoreView(task.scores[cell.column]));
}

// `tasks` is the filtered list, which the task may not be in.
function drawTask(view, tasks) {
  const { task } = view;
  const gold = task.transcripts?.golds.join(" | ") ?? task.gold;
  const flags = new Set(task.flags.map(({ flag }) => optionText("show", flag)));
  byId("task-id").textContent = [`Task ${task.id}`, ...flags].join(" · ");
  byId("task-question").textContent = task.transcripts?.question ?? task.question ?? "";
  byId("task-gold").replaceChildren(...(gold ? ["Gold: ", element("mark", "", gold)] : []));
  byId("task-absent").hidden = Boolean(task.transcripts);
  const place = tasks.indexOf(task);
  byId("task-previous").ariaDisabled = place <= 0;
  byId("task-next").ariaDisabled = place < 0 || place === tasks.length - 1;

  const cells = cellsInOrder(view);
  const highlight = highlighter(task.transcripts?.golds ?? []);
  byId("task-switches").replaceChildren(...cells.map((cell) => switchView(task, cell)));
  byId("task-switches").hidden = cells.length === 1 && view.hide.length === 0;
  byId("task-columns").replaceChildren(...cells.map((cell) => columnView(task, cell, highlight)));
  byId("task-columns").classList.toggle("brief", !task.transcripts);
  if (!byId("task").open) {
    byId("task").showModal();
    byId("task-columns").focus({ preventScroll: true });
  }
  byId("task-columns").scrollTo(0, 0);
}

function drawChosenVendors(view) {
  const columns = byId("task-columns").children;
  const boxes = byId("task-switches").querySelectorAll("input");
  boxes.forEach((box, n) => {
    box.checked = !view.hide.includes(box.value);
    columns[n].hidden = !box.checked;
  });
  scrollHitsToGold();
}

// A long hit scrolls within its own box, where the gold could be out of sight.
function scrollHitsToGold() {
  for (const snippet of byId("task-columns").querySelectorAll(".snippet")) {
    const mark = snippet.querySelector("mark");
    if (mark) snippet.scrollTop = mark.offsetTop - snippet.clientHeight / 2;
  }
}

// These keys scroll the transcripts, even from a button or a box above them.
const SCROLL_KEYS = /^(Arrow\w+|Page\w+|Home|End)$/;

byId("task").addEventListener("keydown", (event) => {
  if (SCROLL_KEYS.test(event.key) && event.target.closest(".task-head :is(button, input)")) {
    byId("task-columns").focus();
  }
});
