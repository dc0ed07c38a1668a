// Puts the parts together, and passes each choice on to the others.

// A line without a term goes on from the last, and so does the command that follows a finding.
function showFacts() {
  const isExported = !METRIC || METRIC.name === PAGE.exported;
  const hidden = ["Command", ...(isExported ? [] : ["Metric", "Selected"])];
  let group = null;
  for (const line of PAGE.summary.split("\n")) {
    const [, term = "", text = line.trim()] = /^(\w[\w ]*): +(.*)/.exec(line) || [];
    if (!text || hidden.includes(term)) {
      group = null;
      continue;
    }
    if (!group || (term && term !== "Next")) {
      group = element("div", term === "Finding" ? "finding" : "", element("dt", "", term || "Note"));
      byId("summary").append(group);
    }
    group.append(element("dd", term === "Next" ? "command" : "", text));
  }
}

function showSummary() {
  document.title = `${PAGE.command.slice(0, 100)} - tickprof`;
  byId("command").textContent = byId("command").title = PAGE.command;
  showFacts();
  byId("incidents").hidden = !PAGE.incidents;
  byId("incidents").getElementsByTagName("pre")[0].textContent = PAGE.incidents.trim();
  byId("unreliable").textContent =
    `${DATA.unreliable} Such rows have a ${UNRELIABLE_MARK}, and such boxes are grey.`;
  byId("legend").hidden = !DATA.states.length;
  byId("scale").hidden = DATA.lanes !== "values";
  const drawn = DATA.isLevel ? "level" : "rate";
  byId("scale").textContent =
    `${DATA.title}${DATA.noun}: the ${drawn} at each time, scaled to each lane.` +
    (DATA.isLevel && !METRIC ? " What hangs down in another colour is below zero." : "");
  if (IS_PEAK)
    byId("scale").textContent =
      "Below is what was live at the highest point of the selected period and process.";
  if (METRIC && DATA.hasOnlyTotals) {
    byId("scale").hidden = false;
    byId("scale").textContent =
      "This metric has too many samples to keep their times here, so a period selects nothing. For those: " +
      `tickprof export --format html --metric ${METRIC.name}`;
  }
  byId("timeline-section").hidden = DATA.isComparison;
  if (DATA.isComparison)
    byId("flame-hint").textContent =
      `Red is ${DATA.more} and blue is ${DATA.less}, beyond noise. ` +
      "Widths are the mean of both. Click to zoom.";
}

const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

function usualTheme() {
  return PREFERS_DARK.matches ? "dark" : "light";
}

// Another metric has other functions and lanes, so the page starts afresh.
/** @param {Choice} choice */
function showMetrics({ from, to, process }) {
  const theme = document.documentElement.dataset.theme;
  const selection = Object.entries({ from, to, process, theme: theme === usualTheme() ? "" : theme })
    .filter(([, value]) => value && value !== Infinity && value !== -Infinity)
    .map(([key, value]) => `&${key}=${value}`);
  const links = (PAGE.metrics || []).map((metric) => {
    const link = element("a", "", metric.title);
    link.setAttribute("href", `#metric=${encodeURIComponent(metric.name)}${selection.join("")}`);
    link.setAttribute("aria-current", String(metric === METRIC));
    return link;
  });
  byId("metrics").replaceChildren(...links);
  byId("metrics").hidden = !links.length;
}

class Page {
  constructor() {
    this.choose = this.choose.bind(this);
    this.timeline = new Timeline(() => this.select(sumSides(this.timeline.choice)));
    this.sides = sumSides(this.timeline.choice);
    this.chart = PAGE.memory && new MemoryChart(PAGE.memory, this.timeline);
    this.timeline.onDraw = () => this.chart && this.chart.draw();
    this.flame = new Flame(this.sides, this.choose);
    this.table = new FunctionTable(this.sides, this.choose);
    /** @type {Func?} */
    this.chosen = null;

    document.documentElement.dataset.theme = ADDRESS.get("theme") || usualTheme();
    PREFERS_DARK.addEventListener("change", () => this.setTheme(PREFERS_DARK.matches));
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
    window.addEventListener("hashchange", () => location.reload());
    if (ADDRESS.has("from") || ADDRESS.has("to") || ADDRESS.has("process")) this.selectAsInAddress();
    else this.select(this.sides);
    const link = document.querySelector("#metrics [aria-current=true]");
    if (ADDRESS.has("metric") && link instanceof HTMLElement) link.focus({ preventScroll: true });
  }

  selectAsInAddress() {
    const [from, to, id] = ["from", "to", "process"].map((key) => Number(ADDRESS.get(key)));
    const lane = this.timeline.lanes.findIndex(({ process }) => process === id);
    this.timeline.select(from || -Infinity, to || Infinity, Math.max(lane, 0));
  }

  /** @param {boolean} isDark */
  setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    showMetrics(this.timeline.choice);
    this.timeline.draw();
    this.flame.draw();
  }

  /** @param {Sides} sides */
  select(sides) {
    this.sides = sides;
    byId("unreliable").hidden = !DATA.unreliable || (!DATA.isComparison && !sides.after.doubt);
    this.timeline.show(sides);
    if (this.chart) this.chart.show();
    showMetrics(this.timeline.choice);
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
    const { total, whole, doubt } = this.sides.after;
    const isMatch = Uint8Array.from(FUNCTIONS, (func) => Number(matches.has(func)));
    const sumMatches = (/** @type {Float64Array} */ totals) =>
      wanted ? TREE.sumOnce(totals, 2, (node) => isMatch[TREE.functions[node]])[1] : 0;
    const value = sumMatches(total);
    const share = percent(value, whole, doubt ? sumMatches(doubt.total) : 0);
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
