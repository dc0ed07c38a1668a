// The callers, callees and source of one function. In a comparison they are those of "after".

const MAX_NEIGHBOURS = 50;
const LINES_AROUND = 3;

/**
 * @param {string} id
 * @param {Sums} all
 * @param {(node: number) => number} neighbourAt The function that gets a node's total, or 0.
 * @param {(func: Func) => void} onChoose
 */
function showNeighbours(id, all, neighbourAt, onChoose) {
  const sums = TREE.sumOnce(all.total, FUNCTIONS.length, neighbourAt);
  const doubt = all.doubt && TREE.sumOnce(all.doubt.total, FUNCTIONS.length, neighbourAt);
  const cellsOf = (/** @type {Func} */ func) =>
    valueCells(sums[func.id], all.whole, doubt ? doubt[func.id] : 0);
  const found = FUNCTIONS.filter((func) => func.id && sums[func.id]).sort(
    (left, right) => sums[right.id] - sums[left.id]
  );
  const rows = found
    .slice(0, MAX_NEIGHBOURS)
    .map((func) => element("tr", "", ...cellsOf(func), ...nameCells(func, onChoose)));
  const remark =
    found.length > rows.length ? `and ${found.length - rows.length} more` : found.length ? "" : "none";
  if (remark) rows.push(element("tr", "", element("td", "faint", remark)));
  tableById(id).tBodies[0].replaceChildren(...rows);
}

/** @typedef {Map<number, {self: number, total: number}>} LineSums */

// By file and then by line.
/** @param {Func} func @param {Sums} sums */
function sumLines(func, sums) {
  const siteOf = (/** @type {number} */ node) => (TREE.functions[node] === func.id ? TREE.sites[node] : 0);
  const totals = TREE.sumOnce(sums.total, DATA.sites.length / 3 + 1, siteOf);
  const own = new Float64Array(totals.length);
  for (let node = 1; node < TREE.size; node++) own[siteOf(node)] += sums.self[node];
  /** @type {Map<number, LineSums>} */
  const files = new Map();
  totals.forEach((total, site) => {
    const [file, line] = [DATA.sites[3 * site - 2], DATA.sites[3 * site - 1]];
    if (site && (total || own[site]) && file && line)
      files.set(file, (files.get(file) || new Map()).set(line, { self: own[site], total }));
  });
  return files;
}

/** @param {Func} func @param {number} fileId @param {LineSums} lines @param {Sums} sums */
function sourceOf(func, fileId, lines, sums) {
  const file = DATA.files[fileId];
  const texts = new Map(file.lines);
  const sampled = [...lines.keys()];
  const first = Math.min(...sampled);
  const start = func.file === fileId && func.line ? Math.min(func.line, first) : first - LINES_AROUND;
  const end = Math.max(...sampled) + LINES_AROUND;
  const numbers = [...new Set([...texts.keys(), ...sampled])]
    .filter((number) => number >= start && number <= end)
    .sort((left, right) => left - right);
  const cell = (/** @type {number} */ value) =>
    barCell(value ? valueText(value) : "", value / sums.functionTotal[func.id]);
  const rows = numbers.flatMap((number, index) => {
    const { self, total } = lines.get(number) || { self: 0, total: 0 };
    const row = element(
      "tr",
      "",
      cell(self),
      cell(total),
      element("td", "number faint", String(number)),
      element("td", "code", texts.get(number) || "")
    );
    return index && numbers[index - 1] < number - 1
      ? [element("tr", "", element("td", "faint", "\u22ef")), row]
      : [row];
  });
  const head = element(
    "tr",
    "",
    ...["Self", "Total", "Line"].map((title) => element("th", "number", title)),
    element("th", "")
  );
  const warnings = file.warning ? [element("p", "warning", file.warning)] : [];
  return [
    element("h3", "", file.path),
    ...warnings,
    element("table", "", element("thead", "", head), element("tbody", "", ...rows)),
  ];
}

/** @param {Func} func @param {Sums} sums @param {(func: Func) => void} onChoose */
function showDetails(func, sums, onChoose) {
  byId("chosen").textContent = func.id ? func.brief : "No samples are selected";
  byId("chosen").title = func.name;
  byId("details").hidden = !func.id;
  const functions = TREE.functions;
  const callerOf = (/** @type {number} */ node) => functions[TREE.parents[node]];
  const callerAt = (/** @type {number} */ node) =>
    functions[node] === func.id && callerOf(node) !== func.id ? callerOf(node) : 0;
  const calleeAt = (/** @type {number} */ node) =>
    callerOf(node) === func.id && functions[node] !== func.id ? functions[node] : 0;
  showNeighbours("callers", sums, callerAt, onChoose);
  showNeighbours("callees", sums, calleeAt, onChoose);
  const parts = [...sumLines(func, sums)].flatMap(([file, lines]) => sourceOf(func, file, lines, sums));
  byId("source").replaceChildren(...(parts.length ? parts : [element("h3", "", "No source lines")]));
}
