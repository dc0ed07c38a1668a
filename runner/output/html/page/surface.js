// A canvas in a scrolling box, on which only the rows in view are drawn.

const ROW_HEIGHT = 20;

/** @param {string} name */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

class Surface {
  /** @param {HTMLElement} box @param {number} maxRows @param {() => void} draw */
  constructor(box, maxRows, draw) {
    this.box = box;
    this.maxRows = maxRows;
    this.width = 0;
    this.canvas = document.createElement("canvas");
    this.content = element("div", "", this.canvas);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    box.append(this.content);
    box.style.maxHeight = `${maxRows * ROW_HEIGHT}px`;
    for (const event of ["scroll", "focus", "blur"]) box.addEventListener(event, draw);
    window.addEventListener("resize", draw);
  }

  /** The first row in view, and the one after the last. */
  get rowsInView() {
    const first = Math.floor(this.box.scrollTop / ROW_HEIGHT);
    return [first, first + this.maxRows + 1];
  }

  // Clears it. The pen then measures from the top of row 0.
  /** @param {number} rowCount */
  begin(rowCount) {
    const height = Math.min(rowCount, this.maxRows) * ROW_HEIGHT;
    this.content.style.height = `${rowCount * ROW_HEIGHT}px`;
    this.width = this.box.clientWidth;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(0, -this.box.scrollTop);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
  }

  /** @param {string} colour @param {number} x @param {number} row @param {number} width */
  fill(colour, x, row, width) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, row * ROW_HEIGHT, width, ROW_HEIGHT - 1);
  }

  /** @param {string} colour @param {number} x @param {number} row @param {number} width */
  outline(colour, x, row, width) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(x + 1, row * ROW_HEIGHT + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
  }

  /**
   * Shortened to fit.
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} row
   * @param {number} width
   */
  write(colour, text, x, row, width) {
    let shown = text.slice(0, width / 3);
    for (
      let excess;
      shown && (excess = this.pen.measureText(shown === text ? shown : `${shown}\u2026`).width / width) > 1;
    )
      shown = shown.slice(0, Math.min(shown.length / excess, shown.length - 1));
    this.pen.fillStyle = colour;
    if (shown) this.pen.fillText(shown === text ? shown : `${shown}\u2026`, x, (row + 0.5) * ROW_HEIGHT);
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return {
      x: event.clientX - left,
      row: Math.floor((event.clientY - top + this.box.scrollTop) / ROW_HEIGHT),
    };
  }

  /** @param {number} row */
  reveal(row) {
    const top = row * ROW_HEIGHT;
    this.box.scrollTop = Math.max(
      Math.min(this.box.scrollTop, top),
      top + ROW_HEIGHT - this.box.clientHeight
    );
  }

  /** @param {Record<string, () => void>} actions By the name of a key. */
  onKeys(actions) {
    this.box.addEventListener("keydown", (event) => {
      if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      actions[event.key]();
    });
  }
}
