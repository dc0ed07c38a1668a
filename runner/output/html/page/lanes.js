// The rows of the timeline.

const TASK_LANES_ON_TOP = 6;

/**
 * A lane of a task has spans, each a start, an end and a value; and a flag for each scope that is within it.
 * @typedef {{label: string, depth: number, start: number, end: number, threads: Thread[], kind?: string,
 *   spans?: number[][], scopes?: Uint8Array, process?: number}} Lane
 */

/** @template T, K @param {T[]} items @param {(item: T) => K} keyOf @returns {Map<K, T[]>} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items)
    (groups.get(keyOf(item)) || groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

/** @param {Thread} thread */
function lastTimeOf({ samples }) {
  return samples.length ? samples[samples.length - SAMPLE_SIZE] : 0;
}

const MAX_NAMES_OF_THREAD = 12;

// A thread has an entry for each program that it ran, which make one lane. It also has one for each name that
// it had, all with the same start, and the busiest of those get lanes of their own.
/** @param {Thread[]} entries @returns {Thread[][]} */
function splitByName(entries) {
  if (new Set(entries.map(({ start }) => start)).size === entries.length) return [entries];
  const named = [...groupBy(entries, ({ name }) => name).values()];
  if (named.length <= MAX_NAMES_OF_THREAD) return named;
  named.sort((left, right) => right[0].samples.length - left[0].samples.length);
  const rest = named.splice(MAX_NAMES_OF_THREAD - 1).flat();
  return [...named, [...rest, { ...rest[0], name: "(other names)", samples: [], states: [] }]];
}

// The whole, and then each process before its threads and its children.
/** @returns {Lane[]} */
function findProcessLanes() {
  const threadsOf = groupBy(THREADS, (thread) => thread.process);
  const ids = new Set(DATA.processes.map(([id]) => id));
  const childrenOf = groupBy(DATA.processes, ([, parent]) => (ids.has(parent) ? parent : 0));
  /** @param {number} id @param {number} depth */
  const below = (id, depth) => (childrenOf.get(id) || []).map((process) => ({ process, depth })).reverse();
  const whole = { label: "All", depth: 0, start: 0, end: 1, threads: THREADS };
  /** @type {Lane[]} */
  const lanes = [whole];
  for (let pending = below(0, 0), next; (next = pending.pop());) {
    const [id, , pid, rank, command, start, seenEnd] = next.process;
    const threads = threadsOf.get(id) || [];
    const end = threads.reduce(
      (latest, thread) => Math.max(latest, lastTimeOf(thread) + 1),
      Math.max(start, seenEnd)
    );
    lanes.push({
      label: `${rank >= 0 ? `rank ${rank}: ` : ""}${pid} ${command}`,
      depth: next.depth,
      start,
      end,
      threads,
      process: id,
    });
    const alike = groupBy(threads, (thread) => thread.tid);
    for (const same of alike.values()) {
      const parts = splitByName(same);
      if (alike.size === 1 && parts.length === 1) continue;
      for (const part of parts) {
        const last = part[part.length - 1];
        lanes.push({
          label: `thread ${last.tid} ${last.name}`,
          depth: next.depth + 1,
          start: part[0].start,
          end: last.end < 0 ? end : last.end,
          threads: part,
          process: id,
        });
      }
    }
    whole.end = Math.max(whole.end, end);
    for (const child of below(id, next.depth + 1)) pending.push(child);
  }
  return lanes;
}

/** @param {Set<number>} tasks */
function scopesWithin(tasks) {
  const flags = new Uint8Array(DATA.scopes.length / 2 + 1);
  for (let scope = 1; scope < flags.length; scope++)
    flags[scope] = flags[DATA.scopes[2 * scope - 2]] || Number(tasks.has(DATA.scopes[2 * scope - 1]));
  return flags;
}

// One for each kind and name: the pauses, and then the longest first.
/** @returns {Lane[]} */
function findTaskLanes() {
  /**
   * @type {Map<string, {kind: string, name: string, ids: Set<number>, count: number, elapsed: number,
   *   spans: number[][]}>}
   */
  const alike = new Map();
  const groups = DATA.tasks.map(([kind, name, count, elapsed], index) => {
    const group = alike.get(`${kind} ${name}`) || {
      kind,
      name,
      ids: new Set(),
      count: 0,
      elapsed: 0,
      spans: [],
    };
    alike.set(`${kind} ${name}`, group);
    group.ids.add(index + 1);
    group.count += count;
    group.elapsed += elapsed;
    return group;
  });
  for (let index = 0; index < DATA.spans.length; index += 4)
    groups[DATA.spans[index] - 1].spans.push(DATA.spans.slice(index + 1, index + 4));
  return [...alike.values()]
    .filter(({ spans }) => spans.length)
    .sort(
      (left, right) =>
        Number(right.kind === "pause") - Number(left.kind === "pause") || right.elapsed - left.elapsed
    )
    .map(({ kind, name, ids, count, elapsed, spans }) => {
      spans.sort((left, right) => left[0] - right[0]);
      const facts =
        kind === "counter"
          ? `last ${spans[spans.length - 1][2]}`
          : `${count}\u00d7${elapsed ? `, ${duration(elapsed)}` : ""}`;
      const holdsSamples = !["pause", "mark", "counter"].includes(kind);
      const label = `${kind === "pause" ? "Paused" : `${kind} ${name}`} (${facts})`;
      const end = spans.reduce((latest, span) => Math.max(latest, span[1] + 1), 0);
      return {
        label,
        depth: 0,
        start: 0,
        end,
        threads: THREADS,
        kind,
        spans,
        scopes: holdsSamples ? scopesWithin(ids) : undefined,
      };
    });
}

// A few tasks come before the processes, so that both are in view.
function findLanes() {
  const [whole, ...processes] = findProcessLanes();
  const tasks = findTaskLanes();
  whole.end = tasks.reduce((latest, lane) => Math.max(latest, lane.end), whole.end);
  return [whole, ...tasks.slice(0, TASK_LANES_ON_TOP), ...processes, ...tasks.slice(TASK_LANES_ON_TOP)];
}

// How many of the lane's threads were in each state, by column of pixels. A sample stands for the time
// before it.
/** @param {Lane} lane @param {number} columns @param {number} end */
function measureLoads(lane, columns, end) {
  const loads = [0, 1, 2].map(() => new Float64Array(columns));
  const scale = columns / end;
  /** @param {Float64Array} load @param {number} from @param {number} to @param {number} time */
  const add = (load, from, to, time) => {
    const last = Math.min(to * scale, columns);
    for (let x = Math.max(from * scale, 0); x < last; x = Math.floor(x) + 1)
      load[Math.floor(x)] += ((Math.min(Math.floor(x) + 1, last) - x) * time) / (to - from);
  };
  for (const { samples, states } of lane.threads) {
    for (let index = 0; DATA.lanes === "samples" && index < samples.length; index += SAMPLE_SIZE)
      add(loads[0], samples[index] - samples[index + 2], samples[index], samples[index + 2]);
    for (const index of states) {
      const [, state, from, to, time] = DATA.states.slice(index, index + STATE_SIZE);
      add(loads[state], from, to, time);
    }
  }
  return loads;
}

// By column of pixels: the sum of the lane's samples in it, or the level at its end.
/** @param {Lane} lane @param {number} columns @param {number} end */
function measureValues(lane, columns, end) {
  const values = new Float64Array(columns);
  const columnOf = (/** @type {number} */ time) => Math.max(Math.floor((time * columns) / end), 0);
  for (const { samples, process } of lane.threads) {
    const afterEnd = IS_PEAK && ENDS[process] < PERIOD_END ? columnOf(ENDS[process]) + 1 : columns;
    for (let index = 0; index < samples.length; index += SAMPLE_SIZE) {
      const last = Math.min(columnOf(samples[index]), columns - 1);
      const first = DATA.hasDurations ? Math.min(columnOf(samples[index] - samples[index + 4]), last) : last;
      for (let x = first; x <= last; x++) values[x] += samples[index + 2] / (last - first + 1);
      if (afterEnd < columns) values[afterEnd] -= samples[index + 2];
    }
  }
  const known = DATA.isLevel ? Math.min(columns, (PERIOD_END * columns) / end) : 0;
  for (let column = 1; column < known; column++) values[column] += values[column - 1];
  return [values];
}
