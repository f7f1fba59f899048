// A view is all that the explorer shows: a sheet, its filters, a page, and perhaps an open task.
// It is kept in the address, as in #explore?right=exa&wrong=brave&task=q7. Anyone may have written
// an address, so each part but the search is only looked up among the things that the page holds.

const ADDRESS_START = "#explore?";

function readAddress(address, sheets) {
  const parts = new URLSearchParams(address.slice(ADDRESS_START.length));
  const unknown = new Set();

  function lookUp(part, noun, items, nameOf = (item) => item) {
    if (!parts.get(part)) return undefined;
    const found = items.find((item) => nameOf(item) === parts.get(part));
    if (found === undefined) unknown.add(noun);
    return found;
  }

  const values = (selector) => [...document.querySelectorAll(selector)].map((option) => option.value);
  const sheet = lookUp("dataset", "a dataset", sheets, (item) => item.title) ?? sheets[0];
  const cellIn = (part) => lookUp(part, "a vendor", sheet.cells, (cell) => cell.name);
  const show = lookUp("show", "a filter", values("#show option")) ?? "";
  const showsFlag = values("#show optgroup option").includes(show);
  // The same id may be another question in another dataset.
  const tasks = unknown.has("a dataset") ? [] : sheet.tasks;
  const page = Number(parts.get("page"));
  return {
    sheet,
    show,
    showsFlag,
    flagged: showsFlag ? cellIn("flagged") : undefined,
    right: cellIn("right"),
    wrong: cellIn("wrong"),
    cause: lookUp("cause", "a cause", values("#cause option")) ?? "",
    search: parts.get("search") ?? "",
    page: Number.isInteger(page) && page > 0 ? page : 1,
    task: lookUp("task", "a task", tasks, (task) => task.id),
    hide: parts.getAll("hide").filter((name) => sheet.cells.some((cell) => cell.name === name)),
    unknown: [...unknown],
  };
}

function addressOf(view) {
  const parts = {
    dataset: byId("dataset").options.length > 1 && view.sheet.title,
    show: view.show,
    flagged: view.flagged?.name,
    right: view.right?.name,
    wrong: view.wrong?.name,
    cause: view.cause,
    search: view.search,
    page: view.page > 1 && view.page,
    task: view.task?.id,
  };
  const query = new URLSearchParams(Object.entries(parts).filter(([, value]) => value));
  if (view.task) view.hide.forEach((name) => query.append("hide", name));
  return ADDRESS_START + query;
}

const listAddress = (view) => addressOf({ ...view, task: undefined });
