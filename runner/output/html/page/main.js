// Puts the parts together, and passes each choice on to the others.

function showSummary() {
  document.title = `${DATA.command.slice(0, 100)} - tickprof`;
  byId("command").textContent = byId("command").title = DATA.command;
  for (const line of DATA.summary.split("\n")) {
    const [, term = "", text = line.trim()] = /^(\w[\w ]*): +(.*)/.exec(line) || [];
    if (text && term !== "Command")
      byId("summary").append(element("div", "", element("dt", "", term || "Note"), element("dd", "", text)));
  }
  byId("incidents").hidden = !DATA.incidents;
  byId("incidents").getElementsByTagName("pre")[0].textContent = DATA.incidents.trim();
  byId("unreliable").textContent =
    `${DATA.unreliable} Such rows have a ${UNRELIABLE_MARK}, and such boxes are grey.`;
  byId("legend").hidden = !DATA.states.length;
  byId("scale").hidden = DATA.lanes !== "values";
  const drawn = DATA.isLevel ? "level" : "rate";
  byId("scale").textContent =
    `${DATA.title}${DATA.noun}: the ${drawn} at each time, scaled to each lane.` +
    (DATA.isLevel ? " What hangs down in another colour is below zero." : "");
  byId("timeline-section").hidden = DATA.isComparison;
  if (DATA.isComparison)
    byId("flame-hint").textContent =
      `Red is ${DATA.more} and blue is ${DATA.less}, beyond noise. ` +
      "Widths are the mean of both. Click to zoom.";
}

class Page {
  constructor() {
    this.choose = this.choose.bind(this);
    this.timeline = new Timeline(() => this.select(sumSides(this.timeline.choice)));
    this.sides = sumSides(this.timeline.choice);
    this.flame = new Flame(this.sides, this.choose);
    this.table = new FunctionTable(this.sides, this.choose);
    /** @type {Func?} */
    this.chosen = null;

    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    document.documentElement.dataset.theme = prefersDark.matches ? "dark" : "light";
    prefersDark.addEventListener("change", () => this.setTheme(prefersDark.matches));
    byId("theme").addEventListener("click", () =>
      this.setTheme(document.documentElement.dataset.theme !== "dark")
    );
    byId("search").addEventListener("input", () => this.search());
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      inputById("search").select();
      inputById("search").focus();
    });
    this.select(this.sides);
  }

  /** @param {boolean} isDark */
  setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    this.timeline.draw();
    this.flame.draw();
  }

  /** @param {Sides} sides */
  select(sides) {
    this.sides = sides;
    byId("unreliable").hidden = !DATA.unreliable || (!DATA.isComparison && !sides.after.inStep);
    this.timeline.show(sides);
    this.flame.show(sides);
    this.search();
    this.showFunction(this.chosen || this.table.listed[0] || FUNCTIONS[0]);
  }

  search() {
    const wanted = inputById("search").value.trim().toLowerCase();
    // The types of parameters would match far too much, unless they are asked for.
    const nameOf = (/** @type {Func} */ func) => (/[<(]/.test(wanted) ? func.name : func.brief);
    const matches = new Set(
      wanted ? FUNCTIONS.filter((func) => func.id && nameOf(func).toLowerCase().includes(wanted)) : []
    );
    const { total, whole, inStep } = this.sides.after;
    const isMatch = Uint8Array.from(FUNCTIONS, (func) => Number(matches.has(func)));
    const sumMatches = (/** @type {Float64Array} */ totals) =>
      wanted ? TREE.sumOnce(totals, 2, (node) => isMatch[TREE.functions[node]])[1] : 0;
    const value = sumMatches(total);
    const share = percent(value, whole, inStep ? sumMatches(inStep.total) : 0);
    byId("matches").textContent = wanted ? `${valueText(value)} (${share}) matched` : "";
    this.flame.matches = matches;
    this.flame.draw();
    this.table.show(this.sides, wanted ? matches : null);
  }

  /** @param {Func} func */
  choose(func) {
    const hadFocus = byId("details").contains(document.activeElement);
    this.showFunction((this.chosen = func));
    if (hadFocus) byId("details").focus();
  }

  /** @param {Func} func */
  showFunction(func) {
    this.table.mark(func);
    showDetails(func, this.sides.after, this.choose);
  }
}

showSummary();
new Page();
