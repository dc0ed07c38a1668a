// Finds the peak of any period by the rule of query/heap_levels.c, so that the page agrees with `report`.

const STEP_SIZE = 4;

/** @typedef {{time: number, bytes: number}} Peak */

const STEPS = DATA.steps || [];
const LIVES = DATA.lives || [];

/** @param {number} process */
function runOf(process) {
  return LIVES[2 * process - 2];
}

// By process, the last time at which it holds memory. Each step's time is made absolute.
const ENDS = [0, ...LIVES.filter((_, index) => index % 2).map((end) => end / NS_PER_US)];
for (let index = 0, time = 0; index < STEPS.length; index += STEP_SIZE) {
  STEPS[index] = (time += STEPS[index]) / NS_PER_US;
  ENDS[STEPS[index + 1]] = Math.max(ENDS[STEPS[index + 1]], STEPS[index]);
}

// By run, the first time at which it held most. What it holds when the period begins counts as reached then.
/** @param {Choice} choice @returns {Peak[]} */
function findPeaks({ from, to, process }) {
  const start = Math.max(from, DATA.periodStart || 0);
  const peaks = Array.from({ length: (PAGE.memory ? PAGE.memory.runs : 0) + 1 }, () => ({
    time: start,
    bytes: 0,
  }));
  const levels = peaks.map(() => 0);
  for (let index = 0; index < STEPS.length && STEPS[index] < to; index += STEP_SIZE) {
    if (process && STEPS[index + 1] !== process) continue;
    const [time, run] = [STEPS[index], runOf(STEPS[index + 1])];
    const bytes = (levels[run] += STEPS[index + 2] + (process ? 0 : STEPS[index + 3]));
    if (time < start) peaks[run].bytes = bytes;
    else if (bytes > peaks[run].bytes) peaks[run] = { time, bytes };
  }
  return peaks;
}

// The time of the peak that is selected, or null where each of several runs has its own.
/** @param {Choice} choice */
function timeOfPeak(choice) {
  const peaks = findPeaks(choice);
  return choice.process ? peaks[runOf(choice.process)].time : peaks.length === 2 ? peaks[1].time : null;
}

// By node, what the processes that were live at the peak held then.
/** @param {Choice} choice */
function sumAtPeaks(choice) {
  const self = new Float64Array(TREE.size);
  const peaks = findPeaks(choice);
  for (const thread of choice.threads) {
    const { time } = peaks[runOf(thread.process)];
    const to = Math.min(time + 0.5 / NS_PER_US, choice.to);
    if (time <= ENDS[thread.process]) sumSamples({ ...choice, to, threads: [thread] }, false, self);
  }
  return self;
}
