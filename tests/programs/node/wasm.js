// WebAssembly in which `run` calls `leaf` many times, through a table of jumps and in both tiers.
'use strict';

const sized = (bytes) => [bytes.length, ...bytes];
const section = (id, bytes) => [id, ...sized(bytes)];
const text = (name) => sized([...Buffer.from(name)]);

const [LOOP, END, BRANCH_IF, CALL, GET, SET, TEE, CONSTANT, SUBTRACT, MULTIPLY, XOR, I32, VOID] =
  [0x03, 0x0b, 0x0d, 0x10, 0x20, 0x21, 0x22, 0x41, 0x6b, 0x6c, 0x73, 0x7f, 0x40];
const leaf = [0, GET, 0, ...Array(4).fill([CONSTANT, 7, MULTIPLY, CONSTANT, 3, XOR]).flat(), END];
const run = [1, 1, I32, LOOP, VOID, GET, 1, CALL, 0, SET, 1,
  GET, 0, CONSTANT, 1, SUBTRACT, TEE, 0, BRANCH_IF, 0, END, GET, 1, END];
const bytes = [0, ...Buffer.from('asm'), 1, 0, 0, 0,
  ...section(1, [1, 0x60, 1, I32, 1, I32]),
  ...section(3, [2, 0, 0]),
  ...section(7, [1, ...text('run'), 0, 1]),
  ...section(10, [2, ...sized(leaf), ...sized(run)]),
  ...section(0, [...text('name'), ...section(1, [2, 0, ...text('leaf'), 1, ...text('run')])])];
const wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;

function drive() {
  const end = process.cpuUsage().user + 1e6 * process.argv[2];
  while (process.cpuUsage().user < end) wasm.run(2e6);
}

drive();
