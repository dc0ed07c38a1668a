// Processes and threads against time, where a period and a lane can be selected.

const TIMELINE_ROWS = 11;
const LANE_HEIGHT = ROW_HEIGHT - 3;
const MIN_DRAG_PIXELS = 3;
const PIXELS_PER_TICK = 90;

// Row 0 is the axis, and lane N is in row N + 1.
class Timeline {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.onDraw = () => {};
    this.lanes = findLanes();
    this.end = this.lanes[0].end;
    this.from = -Infinity;
    this.to = Infinity;
    this.chosen = this.cursor = 0;
    // Where a drag began.
    /** @type {number?} */
    this.anchor = null;
    /** @type {Map<Lane, Float64Array[]>} */
    this.loads = new Map();
    this.surface = new Surface(byId("timeline"), TIMELINE_ROWS, () => this.draw());
    const canvas = this.surface.canvas;
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => (this.anchor = null));
    this.surface.onKeys({
      ArrowUp: () => this.move(-1),
      ArrowDown: () => this.move(1),
      Enter: () => this.select(this.from, this.to, this.cursor),
      Escape: () => this.select(-Infinity, Infinity, 0),
    });
    byId("clear").addEventListener("click", () => this.select(-Infinity, Infinity, 0));
    for (const id of ["from", "to"]) byId(id).addEventListener("change", () => this.readInputs());
  }

  /** @returns {Choice} */
  get choice() {
    const { threads, scopes, process } = this.lanes[this.chosen];
    return { from: this.from, to: this.to, threads, scopes, process };
  }

  get labelWidth() {
    return Math.round(Math.min(300, this.surface.width / 3));
  }

  /** @param {number} time */
  xOf(time) {
    return (
      this.labelWidth + (this.surface.width - this.labelWidth) * Math.min(Math.max(time / this.end, 0), 1)
    );
  }

  // To the millisecond, if the run is long enough.
  /** @param {number} x */
  timeOf(x) {
    const time =
      this.end * Math.min(Math.max((x - this.labelWidth) / (this.surface.width - this.labelWidth), 0), 1);
    const step = this.end > 1e5 ? 1e3 : 1;
    return Math.ceil(time / step) * step;
  }

  /** @param {number} from @param {number} to @param {number} lane */
  select(from, to, lane) {
    [this.from, this.to] = [Math.min(from, to), Math.max(from, to)];
    this.chosen = this.cursor = lane;
    inputById("from").value = isFinite(this.from) ? String(this.from / 1e6) : "";
    inputById("to").value = isFinite(this.to) ? String(this.to / 1e6) : "";
    this.onChange();
  }

  readInputs() {
    const [from, to] = ["from", "to"].map((id) => Math.round(inputById(id).valueAsNumber * 1e9) / NS_PER_US);
    this.select(isNaN(from) ? -Infinity : from, isNaN(to) ? Infinity : to, this.chosen);
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { x, row } = this.surface.locate(event);
    if (event.button) return;
    if (x >= this.labelWidth) {
      this.anchor = x;
      this.surface.canvas.setPointerCapture(event.pointerId);
    } else if (this.lanes[row - 1]) {
      this.select(this.from, this.to, row - 1 === this.chosen ? 0 : row - 1);
    }
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const { x, row } = this.surface.locate(event);
    this.surface.canvas.title = x < this.labelWidth && this.lanes[row - 1] ? this.lanes[row - 1].label : "";
    if (this.anchor === null) return;
    [this.from, this.to] = [this.timeOf(Math.min(x, this.anchor)), this.timeOf(Math.max(x, this.anchor))];
    this.draw();
  }

  /** @param {PointerEvent} event */
  release(event) {
    if (this.anchor === null) return;
    const [anchor, x] = [this.anchor, this.surface.locate(event).x];
    this.anchor = null;
    if (Math.abs(x - anchor) < MIN_DRAG_PIXELS) this.select(-Infinity, Infinity, this.chosen);
    else this.select(this.timeOf(anchor), this.timeOf(x), this.chosen);
  }

  /** @param {number} step */
  move(step) {
    this.cursor = Math.min(Math.max(this.cursor + step, 0), this.lanes.length - 1);
    this.surface.reveal(this.cursor ? this.cursor + 1 : 0);
    byId("selection").textContent = `Enter selects ${this.lanes[this.cursor].label}`;
    this.draw();
  }

  // When a level has the values that are shown.
  get instant() {
    if (METRIC && METRIC.isPeak) {
      const time = IS_PEAK ? timeOfPeak(this.choice) : null;
      return time !== null ? duration(time) : IS_PEAK ? "each run's own peak" : "the peak of all";
    }
    const to = Math.min(DATA.hasOnlyTotals ? Infinity : this.to, PERIOD_END);
    return to < this.end ? duration(to) : "the end";
  }

  /** @param {Sides} sides */
  show({ after }) {
    const isWhole = !isFinite(this.from) && !isFinite(this.to);
    const period = isWhole || DATA.hasOnlyTotals
      ? "the whole run"
      : `${duration(Math.max(this.from, 0))} to ${duration(Math.min(this.to, this.end))}`;
    const lane = this.chosen ? `, of ${this.lanes[this.chosen].label}` : "";
    const value = `${valueText(after.whole)} ${DATA.noun ? "of " : ""}${DATA.metric}${DATA.noun}`;
    const text = `${value} ${DATA.isLevel ? `at ${this.instant}` : `in ${period}`}${lane}`;
    const isPartial = DATA.spreads && PAGE.memory && PAGE.memory.unseen.length;
    byId("selection").textContent = !isPartial
      ? text
      : after.whole
        ? `At least ${text}`
        : `${DATA.title}${DATA.noun}: unknown, since memory was unseen`;
    byId("clear").toggleAttribute("disabled", isWhole && !this.chosen);
    this.draw();
  }

  /** @param {Lane} lane @param {number} columns */
  loadsOf(lane, columns) {
    const known = this.loads.get(lane);
    const measure = DATA.lanes === "values" ? measureValues : measureLoads;
    const loads = known && known[0].length === columns ? known : measure(lane, columns, this.end);
    this.loads.set(lane, loads);
    return loads;
  }

  /** @param {string} colour */
  drawAxis(colour) {
    const rough = (this.end * PIXELS_PER_TICK) / Math.max(this.surface.width - this.labelWidth, 1);
    const power = Math.pow(10, Math.floor(Math.log10(rough)));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
    for (let time = 0; time < this.end - step / 3; time += step) {
      this.surface.fill(colour, this.xOf(time), 0, 1);
      this.surface.write(
        colour,
        `${Number((time / 1e6).toPrecision(6))} s`,
        this.xOf(time) + 4,
        0,
        PIXELS_PER_TICK
      );
    }
  }

  // A counter is a line of steps.
  /** @param {string|undefined} kind @param {number[][]} spans @param {number} row @param {string} colour */
  drawSpans(kind, spans, row, colour) {
    const values = spans.map((span) => span[2]);
    const [low, high] = [
      values.reduce((one, other) => Math.min(one, other), 0),
      values.reduce((one, other) => Math.max(one, other), 0),
    ];
    this.surface.pen.fillStyle = colour;
    spans.forEach(([start, end, value], index) => {
      const until = kind !== "counter" ? end : index + 1 < spans.length ? spans[index + 1][0] : this.end;
      const height = (ROW_HEIGHT - 4) * (kind === "counter" ? (value - low) / (high - low || 1) : 1) + 1;
      const width = this.xOf(until) - this.xOf(start);
      this.surface.pen.fillRect(
        this.xOf(start),
        (row + 1) * ROW_HEIGHT - 1,
        Math.max(width - Number(kind !== "counter"), kind === "mark" ? 2 : 1),
        -height
      );
    });
  }

  // What is below zero hangs from the line on which the rest stands, in another colour.
  /** @param {Float64Array} values @param {number} row @param {string} above @param {string} below */
  drawValues(values, row, above, below) {
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    const scale = LANE_HEIGHT / (high - low || 1);
    const zero = (row + 1) * ROW_HEIGHT - 1 + low * scale;
    values.forEach((value, x) => {
      this.surface.pen.fillStyle = value < 0 ? below : above;
      const height = Math.sign(value) * Math.max(Math.abs(value) * scale, 1);
      if (value) this.surface.pen.fillRect(this.labelWidth + x, zero, 1, -height);
    });
  }

  /** @param {number} index @param {Record<string, string>} colours */
  drawLane(index, { ink, faint, life, accent, wash, task, contending, idle }) {
    const { surface, labelWidth } = this;
    const lane = this.lanes[index];
    const [row, indent] = [index + 1, Math.min(4 + lane.depth * 10, labelWidth / 2)];
    if (index && index === this.chosen) surface.fill(wash, 0, row, labelWidth - 4);
    if (index === this.cursor && document.activeElement === surface.box)
      surface.outline(faint, 0, row, labelWidth - 3);
    surface.write(ink, lane.label, indent, row, labelWidth - indent - 8);
    if (lane.spans) return this.drawSpans(lane.kind, lane.spans, row, lane.kind === "pause" ? faint : task);
    surface.fill(life, this.xOf(lane.start), row, Math.max(this.xOf(lane.end) - this.xOf(lane.start), 1));
    if (DATA.hasOnlyTotals) return;
    const [running, ...waiting] = this.loadsOf(lane, Math.max(surface.width - labelWidth, 0));
    const colours = [!this.chosen || index === this.chosen ? accent : faint, contending, idle];
    if (DATA.lanes === "values") return this.drawValues(running, row, colours[0], idle);
    const peak = Math.max(1, Math.min(lane.threads.length, Math.round(Math.max(...running))));
    const isOneThread = lane.threads.every(({ tid }) => tid === lane.threads[0].tid);
    const filled = new Float32Array(running.length);
    [running, ...(isOneThread ? waiting : [])].forEach((load, state) => {
      surface.pen.fillStyle = colours[state];
      load.forEach((threads, x) => {
        const height = Math.min(
          Math.max((threads / peak) * LANE_HEIGHT, state ? 0 : 1),
          LANE_HEIGHT - filled[x]
        );
        if (!threads) return;
        surface.pen.fillRect(labelWidth + x, (row + 1) * ROW_HEIGHT - 1 - filled[x], 1, -height);
        filled[x] += height;
      });
    });
  }

  draw() {
    const surface = this.surface;
    const colours = Object.fromEntries(
      ["ink", "faint", "life", "accent", "wash", "task", "contending", "idle"].map((name) => [
        name,
        themeValue(name),
      ])
    );
    surface.begin(this.lanes.length + 1);
    const [firstRow, endRow] = surface.rowsInView;
    this.drawAxis(colours.faint);
    for (let index = Math.max(firstRow - 1, 0); index < Math.min(endRow, this.lanes.length); index++)
      this.drawLane(index, colours);
    this.dimOutsidePeriod(surface, Math.max(firstRow, 1) * ROW_HEIGHT, (TIMELINE_ROWS + 1) * ROW_HEIGHT);
    this.onDraw();
  }

  /** @param {Surface} surface @param {number} top @param {number} height */
  dimOutsidePeriod({ pen, width }, top, height) {
    pen.globalAlpha = 0.72;
    pen.fillStyle = themeValue("card");
    pen.fillRect(this.labelWidth, top, this.xOf(this.from) - this.labelWidth, height);
    pen.fillRect(this.xOf(this.to), top, width, height);
    pen.globalAlpha = 1;
  }
}
