// Keeps the address, the controls, the list and the open task in step. Every change goes through `show`.

class Explorer {
  constructor(sheets) {
    this.sheets = sheets;
    this.view = undefined;
    this.tasks = []; // those that the view lists
    this.hidden = new Set(); // the names of the cells that the reader switched off, in any task
  }

  // Draws only what changed, so that the keyboard's focus stays where it is.
  show(address) {
    const before = this.view;
    const view = readAddress(address, this.sheets);
    this.view = view;
    this.tasks = matchingTasks(view);
    view.page = Math.min(view.page, lastPage(this.tasks));
    if (view.hide.length > 0) {
      view.sheet.cells.forEach((cell) => this.hidden.delete(cell.name));
      view.hide.forEach((name) => this.hidden.add(name));
    }
    const listChanged = !before || listAddress(before) !== listAddress(view);
    // A list of a vendor's wins or losses is there to show that vendor.
    if (listChanged && view.hide.length === 0) namedCells(view).forEach((cell) => this.hidden.delete(cell.name));
    view.hide = view.sheet.cells.map((cell) => cell.name).filter((name) => this.hidden.has(name));

    drawControls(view, this.sheets);
    drawUnknown(view.unknown);
    if (listChanged) drawList(this.tasks, view, this.sheets);
    if (view.task) {
      if (listChanged || view.task !== before.task || !byId("task").open) drawTask(view, this.tasks);
      drawChosenVendors(view);
    } else {
      byId("task").close();
    }
  }

  // Shows an address as a new entry in the browser's history.
  go(address, state = {}) {
    this.show(address);
    history.pushState(state, "", addressOf(this.view));
  }

  // Shows an address in place of the present entry, so that Back skips it.
  replace(address, state = history.state) {
    this.show(address);
    history.replaceState(state ?? {}, "", addressOf(this.view));
  }

  // After Back, Forward, a link to a section, or an address that was typed.
  followBrowser() {
    const isNewEntry = history.state === null;
    if (location.hash.startsWith(ADDRESS_START)) {
      this.replace(location.hash);
      if (isNewEntry) byId("explore").scrollIntoView();
      return;
    }
    // Another section's address says nothing of the list, so its entry remembers which list it had.
    const list = history.state?.list ?? (this.view ? listAddress(this.view) : ADDRESS_START);
    this.show(list);
    const hasFilter = list !== listAddress({ sheet: this.sheets[0] }) && list !== ADDRESS_START;
    const address = location.hash === "#explore" && hasFilter ? list : undefined;
    history.replaceState({ list }, "", address);
  }

  followLink(event) {
    const address = event.target.closest("a")?.getAttribute("href");
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (!address?.startsWith(ADDRESS_START) || opensElsewhere) return;
    event.preventDefault();
    if (readAddress(address, this.sheets).task) {
      this.go(address, { openedHere: true });
    } else {
      this.go(address);
      byId("explore").scrollIntoView();
      byId("list-name").focus({ preventScroll: true });
    }
  }

  // All that is typed into the search box is one step for Back.
  followControls(event) {
    const address = addressOf(readControls(this.view, this.sheets));
    const typing = event.target === byId("search");
    if (typing && history.state?.typing) this.replace(address);
    else this.go(address, { typing });
  }

  followSwitch(box) {
    if (box.checked) this.hidden.delete(box.value);
    else this.hidden.add(box.value);
    this.replace(addressOf({ ...this.view, hide: [] }));
  }

  turnPage(step) {
    this.replace(addressOf({ ...this.view, page: this.view.page + step }));
    byId("list-name").scrollIntoView({ block: "nearest" });
  }

  turnTask(step) {
    const place = this.tasks.indexOf(this.view.task) + step;
    this.replace(addressOf({ ...this.view, task: this.tasks[place] }));
  }

  // After Close or Escape. A task that was reached by its address has no list behind it to go back to.
  leaveTask() {
    if (!this.view.task || byId("task").open) return;
    if (history.state?.openedHere) history.back();
    else this.replace(listAddress(this.view));
  }

  // On paper, the list has no pages.
  prepareToPrint() {
    if (this.view.task) return;
    drawRows(this.tasks, this.view);
    addEventListener("afterprint", () => drawList(this.tasks, this.view, this.sheets), { once: true });
  }
}

function startExplorer(sheets) {
  const explorer = new Explorer(sheets);
  byId("no-explorer").remove();
  byId("explorer").hidden = false;
  explorer.followBrowser();

  addEventListener("hashchange", () => explorer.followBrowser());
  addEventListener("click", (event) => explorer.followLink(event));
  addEventListener("beforeprint", () => explorer.prepareToPrint());
  byId("controls").addEventListener("input", (event) => explorer.followControls(event));
  byId("task-switches").addEventListener("change", (event) => explorer.followSwitch(event.target));
  byId("task").addEventListener("close", () => explorer.leaveTask());
  onPress("previous", () => explorer.turnPage(-1));
  onPress("next", () => explorer.turnPage(1));
  onPress("task-previous", () => explorer.turnTask(-1));
  onPress("task-next", () => explorer.turnTask(1));
  onPress("task-close", () => byId("task").close());
}

readSheets().then(startExplorer);
