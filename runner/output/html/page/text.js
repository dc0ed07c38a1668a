// Numbers as text, and text as elements. Nothing from the profile is ever parsed as HTML.
"use strict";

const FEW_SAMPLES = 10;
const UNRELIABLE_MARK = "?";
const NOTABLE_SHARE = 1 / 20;

/** @param {number} value @param {number} doubt See Sums. */
function isUnreliable(value, doubt) {
  return !DATA.spreads && doubt > 0 && doubt >= NOTABLE_SHARE * value;
}

/** @param {number} microseconds */
function duration(microseconds) {
  return microseconds >= 999950
    ? `${(microseconds / 1e6).toFixed(2)} s`
    : `${(microseconds / 1e3).toFixed(1)} ms`;
}

/** @param {number} bytes */
function size(bytes) {
  const names = ["B", "KB", "MB", "GB", "TB", "PB"];
  let power = 0;
  for (; bytes >= 999.95 && power + 1 < names.length; power++) bytes /= 1024;
  return `${bytes.toFixed(power ? 1 : 0)} ${names[power]}`;
}

const FORMATS = {
  us: duration,
  bytes: size,
  count: (/** @type {number} */ count) => count.toLocaleString("en-US"),
};

// A value of the page's metric.
/** @param {number} value */
function valueText(value) {
  return (value < 0 ? "-" : "") + FORMATS[DATA.unit](Math.abs(value));
}

/** @param {number} value */
function valueChange(value) {
  return (value < 0 ? "" : "+") + valueText(value);
}

// Where levels cancel out, there is no whole to have a share of.
/** @param {number} part @param {number} whole */
function percent(part, whole, doubt = 0) {
  if (part && whole <= 0) return "";
  const usualSample = DATA.spreads ? Math.abs(doubt / part) : DATA.interval;
  const isRough = part && Math.abs(part) < FEW_SAMPLES * usualSample;
  const mark = isUnreliable(part, doubt) ? UNRELIABLE_MARK : isRough ? "~" : "";
  return `${mark}${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id */
function tableById(id) {
  return /** @type {HTMLTableElement} */ (byId(id));
}

/** @param {string} tag @param {string} className @param {...(string|Node)} children */
function element(tag, className, ...children) {
  const result = document.createElement(tag);
  if (className) result.className = className;
  result.append(...children);
  return result;
}

/** @param {string} label @param {() => void} onClick */
function button(label, onClick) {
  const result = element("button", "", label);
  result.addEventListener("click", onClick);
  return result;
}

// A cell with a bar behind its text.
/** @param {string} text @param {number} share */
function barCell(text, share) {
  const cell = element("td", "number share", text);
  cell.style.setProperty("--share", `${Math.min(Math.max(100 * share || 0, 0), 100)}%`);
  return cell;
}

/** @param {number} part @param {number} whole */
function valueCells(part, whole, doubt = 0) {
  return [element("td", "number", valueText(part)), barCell(percent(part, whole, doubt), part / whole)];
}

/** @param {Func} func @param {(func: Func) => void} onChoose */
function nameCells(func, onChoose) {
  const name = button(func.brief, () => onChoose(func));
  name.title = func.name;
  return [element("td", "name", name), element("td", "module", func.module)];
}
