// The table of functions.

const ROWS_AT_A_TIME = 100;

/** @typedef {{title: string, span: number, valueOf: (func: Func, sides: Sides) => number | string}} Column */

/** @param {Func} func @param {Sides} sides */
function changeOf({ id }, { before, after }) {
  return after.functionSelf[id] - before.functionSelf[id];
}

/** @param {Func} func */
function hasVerdict({ verdict }) {
  return verdict === DATA.more || verdict === DATA.less;
}

/** @type {Column[]} */
const COLUMNS_OF_VALUES = DATA.isComparison
  ? [
      {
        title: "Verdict",
        span: 1,
        valueOf: (func, sides) =>
          Math.abs(changeOf(func, sides)) +
          (hasVerdict(func) ? Math.abs(sides.before.whole) + Math.abs(sides.after.whole) : 0),
      },
      { title: "Before", span: 1, valueOf: ({ id }, { before }) => before.functionSelf[id] },
      { title: "After", span: 1, valueOf: ({ id }, { after }) => after.functionSelf[id] },
      { title: "Change", span: 1, valueOf: changeOf },
    ]
  : [
      { title: "Self", span: 2, valueOf: ({ id }, { after }) => after.functionSelf[id] },
      { title: "Total", span: 2, valueOf: ({ id }, { after }) => after.functionTotal[id] },
    ];

const COLUMNS = COLUMNS_OF_VALUES.concat([
  { title: "Function", span: 1, valueOf: ({ brief }) => brief },
  { title: "Module", span: 1, valueOf: ({ module }) => module },
]);

class FunctionTable {
  /** @param {Sides} sides @param {(func: Func) => void} onChoose */
  constructor(sides, onChoose) {
    this.sides = sides;
    this.onChoose = onChoose;
    this.table = tableById("functions");
    this.column = COLUMNS[0];
    this.isAscending = false;
    this.rowCount = ROWS_AT_A_TIME;
    this.chosen = FUNCTIONS[0];
    // In the order of the rows.
    /** @type {Func[]} */
    this.listed = [];
    /** @type {Set<Func>?} */
    this.matches = null;
    this.headers = COLUMNS.map((column) => {
      const header = element(
        "th",
        COLUMNS_OF_VALUES.includes(column) ? "number" : "",
        button(column.title, () => this.sortBy(column))
      );
      header.setAttribute("colspan", String(column.span));
      return header;
    });
    this.table.createTHead().append(element("tr", "", ...this.headers));
    byId("more").addEventListener("click", () => {
      this.rowCount += 5 * ROWS_AT_A_TIME;
      this.draw();
    });
  }

  /** @param {Column} column */
  sortBy(column) {
    this.isAscending = column === this.column ? !this.isAscending : !COLUMNS_OF_VALUES.includes(column);
    this.column = column;
    this.show(this.sides, this.matches);
  }

  /** @param {Sides} sides @param {Set<Func>?} matches */
  show(sides, matches) {
    this.sides = sides;
    this.matches = matches;
    const totalOf = (/** @type {Func} */ { id }) =>
      sides.before.functionTotal[id] + sides.after.functionTotal[id];
    const values = FUNCTIONS.map((func) => this.column.valueOf(func, sides));
    const sign = this.isAscending ? 1 : -1;
    const hasValue = (/** @type {Func} */ { id }) =>
      [sides.before, sides.after].some((sums) => sums.functionTotal[id] || sums.functionSelf[id]) && id;
    this.listed = FUNCTIONS.filter((func) => hasValue(func) && (!matches || matches.has(func))).sort(
      (left, right) =>
        values[left.id] === values[right.id]
          ? totalOf(right) - totalOf(left)
          : values[left.id] < values[right.id]
            ? -sign
            : sign
    );
    const order = this.isAscending ? "ascending" : "descending";
    this.headers.forEach((header, index) =>
      header.setAttribute("aria-sort", COLUMNS[index] === this.column ? order : "none")
    );
    this.rowCount = ROWS_AT_A_TIME;
    this.draw();
  }

  /** @param {Func} func */
  valueCellsOf(func) {
    const { before, after } = this.sides;
    const { doubt } = after;
    if (!DATA.isComparison)
      return [
        ...valueCells(after.functionSelf[func.id], after.whole, doubt ? doubt.functionSelf[func.id] : 0),
        ...valueCells(after.functionTotal[func.id], after.whole, doubt ? doubt.functionTotal[func.id] : 0),
      ];
    const colour = hasVerdict(func) ? (func.verdict === DATA.more ? "more" : "less") : "";
    return [
      element("td", colour, func.verdict),
      ...[before, after].map((sums) => element("td", "number", valueText(sums.functionSelf[func.id]))),
      element("td", `number ${colour || "faint"}`, valueChange(changeOf(func, this.sides))),
    ];
  }

  draw() {
    const rows = this.listed
      .slice(0, this.rowCount)
      .map((func) => element("tr", "", ...this.valueCellsOf(func), ...nameCells(func, this.onChoose)));
    this.table.tBodies[0].replaceChildren(...rows);
    byId("more").hidden = this.listed.length <= this.rowCount;
    this.mark(this.chosen);
  }

  /** @param {Func} func */
  mark(func) {
    this.chosen = func;
    [...this.table.tBodies[0].rows].forEach((row, index) =>
      row.setAttribute("aria-current", String(this.listed[index] === func))
    );
  }
}
