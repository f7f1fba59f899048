// The page's data, which explorer.py wrote by column, as tasks that can be filtered.

async function readSheets() {
  const bytes = Uint8Array.from(atob(byId("sheets").textContent), (character) => character.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const sheets = await new Response(json).json();
  return sheets.map(withTasks);
}

function withTasks(sheet) {
  const tasks = sheet.ids.map((id, position) => ({
    id,
    ...sheet.texts[position],
    transcripts: sheet.transcripts[position],
    disagree: position < sheet.disagreements,
    scores: sheet.cells.map((cell) => cell.scores[position]),
    losses: [], // one for each lost trial
    flags: [],
  }));
  const cells = sheet.cells.map(({ name, repeats, baseline, winRate }, column) => ({ name, repeats, baseline, winRate, column }));
  for (const cell of cells) {
    const { losses, flags } = sheet.cells[cell.column];
    for (const [cause, positions] of Object.entries(losses)) {
      for (const position of positions) tasks[position].losses.push({ cell, cause });
    }
    for (const [flag, positions] of Object.entries(flags)) {
      for (const position of positions) tasks[position].flags.push({ cell, flag });
    }
  }
  return { title: sheet.title, cells, tasks };
}

const cellTitle = (cell) => (cell.baseline ? `${cell.name} (no search)` : cell.name);

// Why a cell lost a task, where that is known. The baseline has no search to blame.
function causesText(task, cell) {
  if (cell.baseline) return "";
  const causes = new Set(task.losses.filter((loss) => loss.cell === cell).map((loss) => loss.cause));
  causes.delete("unknown");
  return [...causes].map((cause) => optionText("cause", cause)).join(", ");
}
