// The profile, and the sums of the samples that are selected. All times are microseconds, and values are in
// the unit of the metric.

/**
 * Functions, sites, nodes, tasks and scopes are numbered from 1, and node 0 is the root.
 * @typedef {object} Data
 * @property {string} [unreliable] The warning about samples that were in step with the tick.
 * @property {string} title Of the metric: "CPU", "Live".
 * @property {string} metric The same within a sentence: "CPU", "live".
 * @property {string} noun What follows either in prose: " time", " bytes" or "".
 * @property {"us"|"bytes"|"count"} unit
 * @property {boolean} isLevel Then a sample is a change, and a period has all changes up to its end.
 * @property {boolean} [hasOnlyTotals] Then the samples have no times.
 * @property {boolean} hasDurations Then each sample ends in the period before its time over which it lies.
 * @property {number} timeScale The samples' times are in so many parts of a microsecond.
 * @property {number[]} [steps] Of a level that has a peak. For each the nanoseconds since the last,
 *   a process, its change, and how much more its run has changed.
 * @property {number[]} [lives] With those, for each process its run and its end in nanoseconds.
 * @property {number} [periodStart]
 * @property {number} [periodEnd] Of --time. The page knows no level after it.
 * @property {"samples"|"states"|"values"} lanes What the timeline draws: the time that the samples fill, the
 *   threads' states alone, or the samples' values.
 * @property {string} more The verdict on what has grown: "slower" or "more".
 * @property {string} less
 * @property {boolean} isComparison
 * @property {number} interval The value of a usual sample.
 * @property {number[]} [spreads] In its place for a metric of the heap: by node, the variance for each unit
 *   of its own value. It is zero where that is exact.
 * @property {[string, string, string, number, number, string][]} functions
 *   Name, brief name, module, file, line and verdict.
 * @property {number[]} sites For each a function, a file and a line.
 * @property {number[]} nodes For each a parent and a site.
 * @property {{path: string, warning?: string, lines?: [number, string][]}[]} files
 * @property {[number, number, number, number, string, number, number][]} processes
 *   Id, parent, pid, rank, command, start and end. What is unknown is -1.
 * @property {[number, number, string, number, number, boolean, number[], number?, number?][]} threads
 *   Process, tid, name, start, end, whether it is of "before", and the samples: for each the time since the
 *   last, a node, a value and a scope. Then any period in which they were in step with the tick.
 * @property {number[]} states For each a thread's index, a state, a start, an end, and the time in it.
 *   The states are running (only where the samples are not CPU time), waiting for a lock, and other waiting.
 * @property {[string, string, number, number][]} tasks Kind, name, count and elapsed time.
 * @property {number[]} scopes For each a parent and a task.
 * @property {number[]} spans For each a task, a start, an end and a value.
 */

/**
 * What the page holds, besides the data of the metric that it was exported for.
 * @typedef {object} Whole
 * @property {string} command
 * @property {string} summary
 * @property {string} incidents
 * @property {Memory} [memory] Only a profile of the heap has this and the rest.
 * @property {{name: string, title: string, word: string, source: string, isPeak: boolean}[]} [metrics]
 *   Those to choose from. A source is a member of `others`, or empty for the page's own data.
 * @property {string} [exported] The name of one of them.
 * @property {Record<string, Data>} [others]
 */

/**
 * A curve has, for each point, the nanoseconds since the last and the change in bytes.
 * @typedef {object} Memory
 * @property {number[][]} heap A curve for each process by its id, after that of all.
 * @property {number[][]} resident
 * @property {string[]} unseen The notes of memory that the hooks could not see.
 * @property {number} runs
 */

/**
 * @typedef {{id: number, name: string, brief: string, module: string, file: number, line: number,
 *   verdict: string}} Func
 * @typedef {{process: number, tid: number, name: string, start: number, end: number, isBefore: boolean,
 *   samples: number[], states: number[], inStep?: [number, number]}} Thread
 * @typedef {{from: number, to: number, threads: Thread[], scopes?: Uint8Array, process?: number}} Choice
 */

const STATE_SIZE = 5;

const NS_PER_US = 1000;

/** @type {Whole & Data} */
const PAGE = JSON.parse(byId("data").textContent || "");

// The address chooses among the metrics, and carries the selection from one to the next.
const ADDRESS = new URLSearchParams(location.hash.slice(1));
const METRIC = [ADDRESS.get("metric"), PAGE.exported]
  .map((wanted) => (PAGE.metrics || []).find(({ name }) => name === wanted))
  .find(Boolean);

/** @type {Data} */
const DATA = METRIC
  ? { ...((PAGE.others || {})[METRIC.source] || PAGE), title: METRIC.title, metric: METRIC.word }
  : PAGE;

const SAMPLE_SIZE = DATA.hasDurations ? 5 : 4;

// Then the samples are those of a level, and a period has them up to its highest point.
const IS_PEAK = Boolean(METRIC && METRIC.isPeak && DATA.steps);

const PERIOD_END = DATA.periodEnd === undefined ? Infinity : DATA.periodEnd;

/** @type {Func[]} */
const FUNCTIONS = [{ id: 0, name: "all", brief: "all", module: "", file: 0, line: 0, verdict: "" }].concat(
  DATA.functions.map(([name, brief, module, file, line, verdict], index) => ({
    id: index + 1,
    name,
    brief,
    module,
    file,
    line,
    verdict,
  }))
);

// Each sample's time is made absolute.
/** @type {Thread[]} */
const THREADS = DATA.threads.map(([process, tid, name, start, end, isBefore, samples, from, to]) => {
  for (let index = 0, time = 0; index < samples.length; index += SAMPLE_SIZE)
    samples[index] = (time += samples[index]) / DATA.timeScale;
  /** @type {Thread} */
  const thread = { process, tid, name, start, end, isBefore, samples, states: [] };
  if (from !== undefined && to !== undefined) thread.inStep = [from, to];
  return thread;
});

// A thread keeps the index of each of its states.
for (let index = 0; index < DATA.states.length; index += STATE_SIZE)
  THREADS[DATA.states[index]].states.push(index);

// The tree of calls, with a node for each line that makes a call. A parent's number is less than its child's.
class Tree {
  constructor() {
    this.size = DATA.nodes.length / 2 + 1;
    this.parents = new Int32Array(this.size);
    this.sites = new Int32Array(this.size);
    this.functions = new Int32Array(this.size);
    this.firstChildren = new Int32Array(this.size);
    this.nextSiblings = new Int32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = (this.parents[node] = DATA.nodes[2 * node - 2]);
      this.sites[node] = DATA.nodes[2 * node - 1];
      this.functions[node] = DATA.sites[3 * this.sites[node] - 3];
      this.nextSiblings[node] = this.firstChildren[parent];
      this.firstChildren[parent] = node;
    }
  }

  /**
   * Sums the totals of nodes by a key below `keyCount`, counting a sample once for each key.
   * @param {Float64Array} totals @param {number} keyCount @param {(node: number) => number} keyOf
   */
  sumOnce(totals, keyCount, keyOf) {
    const sums = new Float64Array(keyCount);
    const onPath = new Int32Array(keyCount);
    for (let node = this.firstChildren[0]; node;) {
      if (onPath[keyOf(node)]++ === 0) sums[keyOf(node)] += totals[node];
      let next = totals[node] || DATA.isLevel ? this.firstChildren[node] : 0;
      for (; !next && node; node = this.parents[node]) {
        onPath[keyOf(node)]--;
        next = this.nextSiblings[node];
      }
      node = next;
    }
    return sums;
  }
}

const TREE = new Tree();

// Of a sample that lies evenly over `length` before its time.
/** @param {number} time @param {number} length @param {number} from @param {number} to */
function shareWithin(time, length, from, to) {
  if (time - length >= from && time < to) return 1;
  return length && Math.max(Math.min(time, to) - Math.max(time - length, from), 0) / length;
}

// The selected samples of one side, by node.
/** @param {Choice} choice @param {boolean} isBefore */
function sumSamples({ from, to, threads, scopes }, isBefore, self = new Float64Array(TREE.size)) {
  const start = DATA.isLevel ? -Infinity : from;
  for (const { samples } of threads.filter((thread) => thread.isBefore === isBefore))
    for (let index = 0; index < samples.length; index += SAMPLE_SIZE) {
      if (scopes && !scopes[samples[index + 3]]) continue;
      const share = shareWithin(samples[index], DATA.hasDurations ? samples[index + 4] : 0, start, to);
      self[samples[index + 1]] += Math.trunc(samples[index + 2] * share);
    }
  return self;
}

// Those of them that were in step with the tick, or null for none.
/** @param {Choice} choice @param {boolean} isBefore */
function sumInStep(choice, isBefore) {
  const self = new Float64Array(TREE.size);
  for (const thread of choice.threads) {
    if (!thread.inStep) continue;
    const [from, to] = [Math.max(choice.from, thread.inStep[0]), Math.min(choice.to, thread.inStep[1] + 1)];
    sumSamples({ ...choice, from, to, threads: [thread] }, isBefore, self);
  }
  return self.some(Boolean) ? new Sums(self) : null;
}

// Values by node and by function.
class Sums {
  /**
   * @param {Float64Array} self
   * @param {Sums?} doubt The part that was in step with the tick or, for a metric of the heap, the variance.
   */
  constructor(self, doubt = null) {
    this.self = self;
    /** @type {Sums?} */
    this.doubt = doubt;
    this.total = self.slice();
    this.functionSelf = new Float64Array(FUNCTIONS.length);
    for (let node = TREE.size - 1; node > 0; node--) {
      this.total[TREE.parents[node]] += this.total[node];
      this.functionSelf[TREE.functions[node]] += self[node];
    }
    this.whole = this.total[0];
    this.functionTotal = TREE.sumOnce(this.total, FUNCTIONS.length, (node) => TREE.functions[node]);
  }

  // Without the stacks on which a level is below zero, since no box has a negative width.
  /** @returns {Sums} */
  withoutNegatives() {
    const positive = (/** @type {number} */ value) => Math.max(value, 0);
    return DATA.isLevel ? new Sums(this.self.map(positive), this.doubt) : this;
  }
}

// Without a comparison, `before` is all zero.
/** @typedef {{before: Sums, after: Sums}} Sides */

/** @param {Choice} choice @returns {Sides} */
function sumSides(choice) {
  if (DATA.hasOnlyTotals) choice = { ...choice, from: -Infinity, to: Infinity };
  const { spreads } = DATA;
  const [before, after] = [true, false].map((isBefore) => {
    const self = IS_PEAK && !isBefore ? sumAtPeaks(choice) : sumSamples(choice, isBefore);
    const variances = spreads && new Sums(self.map((value, node) => Math.abs(value) * spreads[node]));
    return new Sums(self, variances || sumInStep(choice, isBefore));
  });
  return { before, after };
}
