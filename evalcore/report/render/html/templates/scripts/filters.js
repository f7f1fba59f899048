// Which tasks a view lists, and what that list is called.

const PUNCTUATION_AROUND = /^[?!.,;:"'“”()]+|[?!.,;:"'“”()]+$/g;

const hasWon = (score, cell) => (cell.winRate ? score > 0.5 : score === 1);

function matchingTasks(view) {
  const words = folded(view.search).split(/\s+/).map((word) => word.replace(PUNCTUATION_AROUND, "")).filter(Boolean);
  return view.sheet.tasks.filter((task) => {
    if (!isShown(task, view)) return false;
    if (view.right && !hasWon(task.scores[view.right.column], view.right)) return false;
    if (asksForLosses(view) && matchingLosses(task, view).length === 0) return false;
    return words.every((word) => searchedText(task).includes(word));
  });
}

function isShown(task, view) {
  switch (view.show) {
    case "":
      return true;
    case "disagree":
      return task.disagree;
    case "zero":
      return allScoredZero(task, view.sheet);
    case "transcript":
      return Boolean(task.transcripts);
    default:
      return task.flags.some(({ cell, flag }) => flag === view.show && (!view.flagged || cell === view.flagged));
  }
}

function allScoredZero(task, sheet) {
  const vendors = sheet.cells.filter((cell) => !cell.baseline);
  const scores = vendors.map((cell) => task.scores[cell.column]).filter((score) => score !== null);
  return scores.length > 0 && scores.every((score) => score === 0);
}

const asksForLosses = (view) => Boolean(view.wrong || view.cause);

function matchingLosses(task, view) {
  return task.losses.filter(({ cell, cause }) => {
    const isOfCell = view.wrong ? cell === view.wrong : !cell.baseline;
    return isOfCell && (!view.cause || cause === view.cause);
  });
}

function searchedText(task) {
  task.searched ??= folded([task.id, task.question, task.gold].join("\n"));
  return task.searched;
}

const namedCells = (view) => [view.right, view.wrong, view.flagged].filter(Boolean);

// The vendors that the filter names come first, so that they are in sight among many.
function cellsInOrder(view) {
  return [...new Set([...namedCells(view), ...view.sheet.cells])];
}

function filterName(view) {
  const parts = [];
  if (view.show) parts.push(optionText("show", view.show));
  for (const id of CELL_CONTROLS) {
    const label = byId(id).previousSibling.textContent.trim();
    if (view[id]) parts.push(`${label} ${cellTitle(view[id])}`);
  }
  if (view.cause) parts.push(optionText("cause", view.cause));
  if (view.search.trim()) parts.push(`Matching “${view.search.trim()}”`);
  return parts.join(" · ");
}

// A task may have several lost trials.
function matchesText(tasks, view) {
  const text = plural(tasks.length, "task");
  if (!asksForLosses(view)) return text;
  const trials = tasks.reduce((sum, task) => sum + matchingLosses(task, view).length, 0);
  return trials === tasks.length ? text : `${plural(trials, "lost trial")} in ${text}`;
}
