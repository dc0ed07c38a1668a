// The flame graph, with its root at the top.

const FLAME_ROWS = 20;
const MIN_BOX_PIXELS = 0.5;
const MIN_LABEL_PIXELS = 28;

/** @typedef {{box: Box, x: number, width: number}} Rectangle */

const HUES = [28, 48, 200, 95, 345, 165, 260];
const NOISE_DEVIATIONS = 4;

// The modules with the largest sums get the warmest.
/** @param {Sums} sums */
function chooseHues(sums) {
  /** @type {Map<string, number>} */
  const modules = new Map();
  for (const { id, module } of FUNCTIONS)
    modules.set(module, (modules.get(module) || 0) + sums.functionSelf[id]);
  const ranking = [...modules].filter(([module]) => module).sort((left, right) => right[1] - left[1]);
  return new Map(ranking.map(([module], index) => [module, HUES[index % HUES.length]]));
}

class Flame {
  /** @param {Sides} sides @param {(func: Func) => void} onChoose */
  constructor(sides, onChoose) {
    this.onChoose = onChoose;
    this.hues = chooseHues(sides.after);
    this.root = this.zoomed = this.cursor = new Box(sides, false, null, FUNCTIONS[0]);
    /** @type {Set<Func>} */
    this.matches = new Set();
    /** @type {Rectangle[]} */
    this.rectangles = [];
    this.surface = new Surface(byId("flame"), FLAME_ROWS, () => this.draw());
    const canvas = this.surface.canvas;
    canvas.addEventListener("mousemove", (event) => this.describe(this.boxAt(event) || this.cursor));
    canvas.addEventListener("mouseleave", () => this.describe(this.cursor));
    canvas.addEventListener("click", (event) => this.zoom(this.boxAt(event)));
    this.surface.onKeys({
      ArrowUp: () => this.move(this.cursor.parent),
      ArrowDown: () =>
        this.move(
          this.cursor.depth < this.zoomed.depth
            ? this.zoomed.path[this.cursor.depth + 1]
            : this.cursor.children[0]
        ),
      ArrowLeft: () => this.move(this.sibling(-1)),
      ArrowRight: () => this.move(this.sibling(1)),
      Enter: () => this.zoom(this.cursor),
      Escape: () => this.zoom(this.root),
    });
    byId("unzoom").addEventListener("click", () => this.zoom(this.root));
    byId("invert").addEventListener("click", () => this.invert());
  }

  // Keeps the zoom where it can.
  /** @param {Sides} sides */
  show(sides) {
    const drawn = { before: sides.before.withoutNegatives(), after: sides.after.withoutNegatives() };
    const leftOut = sides.before.whole + sides.after.whole - drawn.before.whole - drawn.after.whole;
    byId("left-out").hidden = !leftOut;
    byId("left-out").textContent =
      `Stacks below zero, with ${valueText(leftOut)} in all, are in the tables but cannot be drawn.`;
    this.root = new Box(drawn, this.root.isInverted, null, FUNCTIONS[0]);
    this.zoomed = this.root.find(this.zoomed);
    this.move(this.zoomed);
  }

  invert() {
    this.root = new Box(this.root.sides, !this.root.isInverted, null, FUNCTIONS[0]);
    byId("invert").setAttribute("aria-pressed", String(this.root.isInverted));
    this.zoom(this.root);
  }

  /** @param {Box=} box */
  zoom(box) {
    if (!box) return;
    this.move((this.zoomed = box));
    if (box.parent) this.onChoose(box.func);
  }

  /** @param {Box?=} box */
  move(box) {
    if (!box) return;
    this.cursor = box;
    if (box.depth <= this.zoomed.depth && this.zoomed.path[box.depth] !== box) this.zoomed = box;
    this.surface.reveal(box.depth);
    this.describe(box);
    this.draw();
  }

  /** @param {number} step */
  sibling(step) {
    const siblings = this.cursor.parent ? this.cursor.parent.children : [];
    return siblings[siblings.indexOf(this.cursor) + step];
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const { x, row } = this.surface.locate(event);
    const found = this.rectangles.find(
      (each) => each.box.depth === row && x >= each.x && x < each.x + each.width
    );
    return found && found.box;
  }

  /** @param {Box} box */
  describe({ func, before, after, doubt }) {
    const text = DATA.isComparison
      ? `${valueText(before)} before, ${valueText(after)} after, ${valueChange(after - before)}`
      : `${valueText(after)}, ${percent(after, this.root.after, doubt)}`;
    byId("flame-status").textContent = `${text}: ${func.name}${func.module ? ` in ${func.module}` : ""}`;
  }

  /** Down to a little below what is in view, so that there is more to scroll to. */
  layOut() {
    const width = this.surface.box.clientWidth;
    const maxDepth = Math.max(this.surface.rowsInView[1], this.zoomed.depth) + FLAME_ROWS;
    const rectangles = this.zoomed.path.map((box) => ({ box, x: 0, width }));
    for (
      let index = this.zoomed.depth;
      index < rectangles.length && rectangles[index].box.depth < maxDepth;
      index++
    ) {
      let x = rectangles[index].x;
      for (const box of rectangles[index].box.children) {
        const boxWidth = (width * box.size) / this.zoomed.size;
        if (boxWidth < MIN_BOX_PIXELS) break;
        rectangles.push({ box, x, width: boxWidth });
        x += boxWidth;
      }
    }
    return rectangles;
  }

  // In a comparison a function with a verdict has a strong colour, and other calls that changed a pale one.
  // What is unreliable has none.
  /** @param {Box} box @param {number} lightness */
  colourOf({ func, before, after, doubt }, lightness) {
    const pale = lightness + (lightness > 50 ? 10 : -6);
    if (DATA.isComparison ? func.verdict === UNRELIABLE_MARK : isUnreliable(after, doubt))
      return `hsl(215, 10%, ${pale}%)`;
    if (!DATA.isComparison && func.module)
      return `hsl(${this.hues.get(func.module)}, 72%, ${lightness + (func.id % 4) * 2}%)`;
    const hue = after > before ? 2 : 212;
    if (func.verdict === (after > before ? DATA.more : DATA.less))
      return `hsl(${hue}, 85%, ${(lightness * 3 + 50) / 4}%)`;
    const noise = Math.max(NOISE_DEVIATIONS * Math.sqrt((before + after) * DATA.interval), before / 20);
    return DATA.isComparison && Math.abs(after - before) > noise
      ? `hsl(${hue}, 50%, ${pale}%)`
      : `hsl(215, 10%, ${pale}%)`;
  }

  // Without its scopes, if it is too long. What stands in brackets tells it from its namesakes, as does a
  // lambda's class, and of folded functions only the first loses any.
  /** @param {Func} func @param {number} width */
  labelOf({ brief }, width) {
    const masked = brief.replace(/\(anonymous namespace\)/g, (text) => "_".repeat(text.length));
    const end = masked.search(/[(<[{|]|$/);
    const scopes = brief.slice(0, end).split("::");
    scopes[scopes.length - 1] += brief.slice(end);
    while (scopes.length > 1 && this.surface.pen.measureText(scopes.join("::")).width > width) scopes.shift();
    return scopes.join("::");
  }

  draw() {
    const surface = this.surface;
    const [ink, match, lightness] = ["ink", "match", "box-lightness"].map(themeValue);
    this.rectangles = this.layOut();
    surface.begin(this.rectangles[this.rectangles.length - 1].box.depth + 1);
    const [firstRow, endRow] = surface.rowsInView;
    for (const { box, x, width } of this.rectangles) {
      if (box.depth < firstRow || box.depth >= endRow) continue;
      surface.pen.globalAlpha = box.depth < this.zoomed.depth ? 0.55 : 1;
      surface.fill(
        this.matches.has(box.func) ? match : this.colourOf(box, Number(lightness)),
        x,
        box.depth,
        width > 2 ? width - 1 : width
      );
      if (width >= MIN_LABEL_PIXELS)
        surface.write(ink, this.labelOf(box.func, width - 8), x + 4, box.depth, width - 8);
      if (box === this.cursor && document.activeElement === surface.box)
        surface.outline(ink, x, box.depth, width);
    }
    byId("unzoom").toggleAttribute("disabled", this.zoomed === this.root);
  }
}
