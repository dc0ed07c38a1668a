// The heap and resident memory against the timeline's axis, for the process that is selected there.

const MEMORY_ROWS = 7;
const MEMORY_TOP = ROW_HEIGHT; // Room for the peak's label.
const SNAP_PIXELS = 4;
const STEPS_OF_CURSOR = 100;

// A level holds until the next point.
class Curve {
  /** @param {number[]} changes */
  constructor(changes = []) {
    /** @type {Peak[]} */
    this.points = [];
    for (let index = 0, time = 0, bytes = 0; index < changes.length; index += 2)
      this.points.push({ time: (time += changes[index]) / NS_PER_US, bytes: (bytes += changes[index + 1]) });
  }

  // Of several points at that very time, the highest.
  /** @param {number} time */
  at(time) {
    return this.highest(time, time + 0.5 / NS_PER_US, true).bytes;
  }

  /** @param {number} from @param {number} to @returns {Peak} */
  highest(from, to, isInstant = false) {
    let peak = { time: from, bytes: 0 };
    for (const point of this.points) {
      if (point.time >= to) break;
      if (point.time < from) peak.bytes = point.bytes;
      else if (point.bytes > peak.bytes || isInstant) [peak, isInstant] = [point, false];
    }
    return peak;
  }
}

class MemoryChart {
  /** @param {Memory} memory @param {Timeline} timeline */
  constructor(memory, timeline) {
    this.memory = memory;
    this.timeline = timeline;
    this.end = Math.min(timeline.end, PERIOD_END);
    this.heap = this.resident = new Curve();
    this.heapPeak = this.residentPeak = { time: 0, bytes: 0 };
    // The time whose values are shown.
    /** @type {number?} */
    this.cursor = null;
    // What the hooks have missed is not in it.
    this.heapName = memory.unseen.length ? "heap seen" : "heap";
    byId("memory-part").hidden = false;
    byId("unseen").append(...memory.unseen.map((note) => element("p", "warning", note)));
    this.surface = new Surface(byId("memory"), MEMORY_ROWS, () => this.draw());
    const canvas = this.surface.canvas;
    canvas.addEventListener("pointerdown", (event) => {
      if (this.surface.locate(event).x >= timeline.labelWidth) timeline.press(event);
    });
    canvas.addEventListener("pointermove", (event) => this.hover(this.surface.locate(event).x));
    canvas.addEventListener("pointerleave", () => this.move(null));
    byId("memory").addEventListener("blur", () => this.move(null));
    this.surface.onKeys({
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      PageUp: () => this.step(-10),
      PageDown: () => this.step(10),
      Home: () => this.move(0),
      End: () => this.move(this.lastTime),
      ArrowUp: () => this.move(this.peak.time),
      Enter: () => this.selectUntilCursor(),
      Escape: () => timeline.select(-Infinity, Infinity, 0),
    });
  }

  // The one that is marked.
  get peak() {
    return this.heap.points.length ? this.heapPeak : this.residentPeak;
  }

  // Just before the end, at which all has fallen to zero.
  get lastTime() {
    const ends = [this.heap, this.resident].map(({ points }) => points[points.length - 1]);
    const falls = ends.filter((point) => point && !point.bytes).map(({ time }) => time - 1 / NS_PER_US);
    return ends.some((point) => point && point.bytes) || !falls.length ? this.end : Math.max(...falls);
  }

  show() {
    const { from, to, process = 0 } = this.timeline.choice;
    this.heap = new Curve(this.memory.heap[process]);
    this.resident = new Curve(this.memory.resident[process]);
    const start = Math.max(from, DATA.periodStart || 0);
    this.heapPeak = this.heap.highest(start, to);
    this.residentPeak = this.resident.highest(start, to);
    this.move(this.cursor);
  }

  // A spike can be narrower than a pixel, so the peak attracts the pointer.
  /** @param {number} x */
  hover(x) {
    const { timeline, peak } = this;
    if (x < timeline.labelWidth) return this.move(null);
    const isAtPeak = peak.bytes && Math.abs(x - timeline.xOf(peak.time)) <= SNAP_PIXELS;
    this.move(isAtPeak ? peak.time : Math.min(timeline.timeOf(x), this.end));
  }

  /** @param {number} steps */
  step(steps) {
    const time = (this.cursor === null ? this.peak.time : this.cursor) + (steps * this.end) / STEPS_OF_CURSOR;
    this.move(Math.min(Math.max(time, 0), this.end));
  }

  selectUntilCursor() {
    const { timeline, cursor } = this;
    if (cursor !== null) timeline.select(-Infinity, Math.floor(cursor) + 1, timeline.chosen);
  }

  /** @param {number?} time */
  move(time) {
    this.cursor = time;
    byId("memory-status").textContent = this.describe();
    this.draw();
  }

  describe() {
    const { heap, resident, cursor } = this;
    const { chosen, lanes, choice } = this.timeline;
    const owner = lanes.find((lane) => chosen && lane.process === choice.process && lane.process);
    const { runs } = this.memory;
    const whose = owner ? `, of ${owner.label}` : runs > 1 ? `, summed over ${runs} runs` : "";
    /** @type {[string, Curve, Peak][]} */
    const curves = [
      [this.heapName, heap, this.heapPeak],
      ["resident", resident, this.residentPeak],
    ];
    const parts = curves.map(([name, curve, peak]) => {
      if (!curve.points.length) return curve === heap ? "no heap was seen" : "resident memory was not read";
      if (cursor !== null) return `${name} ${size(curve.at(cursor))}`;
      return `${name} ${size(peak.bytes)} at ${duration(peak.time)}`;
    });
    return `${cursor === null ? "Highest" : `At ${duration(cursor)}`}: ${parts.join(", ")}${whose}`;
  }

  /** @param {Curve} curve @param {(bytes: number) => number} yOf */
  trace(curve, yOf) {
    const path = new Path2D();
    const { points } = curve;
    points.forEach(({ time, bytes }, index) => {
      path.lineTo(this.timeline.xOf(time), yOf(index ? points[index - 1].bytes : 0));
      path.lineTo(this.timeline.xOf(time), yOf(bytes));
    });
    const last = points[points.length - 1];
    if (last && last.bytes) path.lineTo(this.timeline.xOf(this.end), yOf(last.bytes));
    return path;
  }

  /** @param {number} top @param {(bytes: number) => number} yOf */
  drawScale(top, yOf) {
    const { pen, width } = this.surface;
    const left = this.timeline.labelWidth;
    const step = Math.pow(2, Math.ceil(Math.log2(top / 4)));
    for (let bytes = 0; bytes <= top; bytes += step) {
      pen.fillStyle = themeValue("line");
      pen.fillRect(left, Math.round(yOf(bytes)), width, 1);
      pen.fillStyle = themeValue("faint");
      pen.textAlign = "right";
      pen.fillText(size(bytes).replace(".0 ", " "), left - 6, Math.min(yOf(bytes), yOf(0) - 5));
      pen.textAlign = "left";
    }
  }

  /** @param {(bytes: number) => number} yOf */
  drawCurves(yOf) {
    const { pen } = this.surface;
    const heap = this.trace(this.heap, yOf);
    pen.lineWidth = 1.5;
    pen.strokeStyle = themeValue("task");
    pen.stroke(this.trace(this.resident, yOf));
    pen.strokeStyle = themeValue("accent");
    pen.stroke(heap);
    if (!this.heap.points.length) return;
    heap.lineTo(this.timeline.xOf(this.end), yOf(0));
    pen.fillStyle = themeValue("wash");
    pen.fill(heap);
  }

  /** @param {(bytes: number) => number} yOf */
  drawPeak(yOf) {
    const { pen, width } = this.surface;
    const { time, bytes } = this.peak;
    const [x, label] = [this.timeline.xOf(time), `peak ${size(bytes)}`];
    pen.fillStyle = themeValue("ink");
    pen.fillRect(x - 0.5, MEMORY_TOP - 4, 1, yOf(bytes) - MEMORY_TOP + 4);
    pen.beginPath();
    pen.arc(x, yOf(bytes), 3, 0, 2 * Math.PI);
    pen.fill();
    const room = pen.measureText(label).width;
    pen.fillText(label, Math.max(Math.min(x - room / 2, width - room), this.timeline.labelWidth), 8);
  }

  draw() {
    const { surface, timeline } = this;
    const height = MEMORY_ROWS * ROW_HEIGHT;
    surface.begin(MEMORY_ROWS);
    const top = Math.max(...[this.heap, this.resident].map((curve) => curve.highest(0, Infinity).bytes), 4);
    const yOf = (/** @type {number} */ bytes) => height - 2 - ((height - 2 - MEMORY_TOP) * bytes) / top;
    this.drawScale(top, yOf);
    this.drawCurves(yOf);
    timeline.dimOutsidePeriod(surface, 0, height);
    if (this.peak.bytes) this.drawPeak(yOf);
    if (this.cursor === null) return;
    surface.pen.fillStyle = themeValue("faint");
    surface.pen.fillRect(Math.min(timeline.xOf(this.cursor), surface.width - 1), MEMORY_TOP, 1, height);
  }
}
