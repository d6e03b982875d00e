// Filters the matrix and opens a cell's details. Text from the results goes in through textContent only.
const getElement = (id) => document.getElementById(id);
const { shapes, values, rows } = JSON.parse(getElement("rows").textContent);
const matrix = getElement("matrix");
const headings = [...matrix.tHead.rows[0].cells];

function applyFilters() {
  const [family, library, outcome] = ["family", "library", "outcome"].map((id) => getElement(id).value);
  const search = getElement("search").value.trim().toLowerCase();
  headings.slice(1).forEach((heading) => {
    heading.hidden = library !== "" && heading.dataset.library !== library;
  });
  const lines = [...matrix.tBodies[0].rows];
  for (const line of lines) {
    const [name, ...cells] = line.cells;
    cells.forEach((cell, column) => (cell.hidden = headings[column + 1].hidden));
    const chips = cells.filter((cell) => !cell.hidden).flatMap((cell) => cell.firstElementChild ?? []);
    line.hidden = !(
      (family === "" || line.dataset.case.startsWith(`${family}/`)) &&
      chips.some((chip) => outcome === "" || chip.classList.contains(outcome)) &&
      name.textContent.toLowerCase().includes(search)
    );
  }
  getElement("shown").textContent = `${lines.filter((line) => !line.hidden).length} of ${lines.length} cases`;
}

function unpack([shape, ...indices]) {
  const row = Object.fromEntries(shapes[shape].map((key, position) => [key, values[indices[position]]]));
  return { ...row, reproduce: row.reproduce.join(row.case) };
}

function showDetails(row) {
  const ran = !["unsupported", "launch-failed"].includes(row.outcome);
  const defaultRankText = ran && "every rank finished, with no error";
  const fields = [
    ["Outcome", `${row.outcome} on ${row.library}, ${row.mode}`],
    ["Program", `${row.legal ? "Legal" : "Erroneous"}, ${row.ranks} ranks: ${row.purpose}`],
    ["Standard", row.section],
    ["Legal control case", row.twin],
    ["Detected", row.detected_by && [`by the ${row.detected_by}`, row.detected_as].filter(Boolean).join(": ")],
    ["Deviation", row.departure],
    ["Observed", row.observed && JSON.stringify(row.observed), "verbatim"],
    ["Known failure", row.known_failure],
    ["In a shared launch", row.shared_outcome],
    ["In a separate launch", row.alone_outcome],
    ["Repeats", row.flaky && Object.entries(row.flaky).map(([outcome, count]) => `${count} × ${outcome}`).join(", ")],
    ["Ranks", row.per_rank?.map((text, rank) => `rank ${rank}: ${text}`).join("\n") ?? defaultRankText, "verbatim"],
    ["Output", row.output, "verbatim"],
    ["Reproduce", row.reproduce, "verbatim command"],
  ];
  const createElement = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
  getElement("details-title").textContent = row.case;
  getElement("details").querySelector("dl").replaceChildren(
    ...fields.filter(([, text]) => text).flatMap(([name, text, className]) => [createElement("dt", name), createElement("dd", text, className)]),
  );
  getElement("details").showModal();
}

getElement("filters").addEventListener("input", applyFilters);
matrix.addEventListener("click", ({ target }) => target.matches("button") && showDetails(unpack(rows[target.value])));
applyFilters();
