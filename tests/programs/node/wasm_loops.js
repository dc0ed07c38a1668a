// WebAssembly in which a caller of the first tier calls an optimised loop that has no frame of its own. What
// earlier calls have left on the stack then lies right above the loop's return address.
'use strict';

const sized = (bytes) => [bytes.length, ...bytes];
const section = (id, bytes) => [id, ...sized(bytes)];
const text = (name) => sized([...Buffer.from(name)]);

const [LOOP, END, BRANCH_IF, CALL, GET, SET, TEE, CONSTANT, SUBTRACT, MULTIPLY, XOR, I32, VOID] =
  [0x03, 0x0b, 0x0d, 0x10, 0x20, 0x21, 0x22, 0x41, 0x6b, 0x6c, 0x73, 0x7f, 0x40];
const repeating = (...step) => sized([1, 1, I32, LOOP, VOID, ...step, SET, 1,
  GET, 0, CONSTANT, 1, SUBTRACT, TEE, 0, BRANCH_IF, 0, END, GET, 1, END]);
const bytes = [0, ...Buffer.from('asm'), 1, 0, 0, 0,
  ...section(1, [1, 0x60, 1, I32, 1, I32]),
  ...section(3, [3, 0, 0, 0]),
  ...section(7, [1, ...text('outer'), 0, 2]),
  ...section(10, [3, ...repeating(GET, 1, CONSTANT, 7, MULTIPLY, CONSTANT, 3, XOR),
    ...repeating(CONSTANT, 0xff, 60, CALL, 0), ...repeating(CONSTANT, 50, CALL, 1)]),
  ...section(0, [...text('name'),
    ...section(1, [3, 0, ...text('inner'), 1, ...text('middle'), 2, ...text('outer')])])];
const wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;

function drive() {
  const end = process.cpuUsage().user + 1e6 * process.argv[2];
  while (process.cpuUsage().user < end) wasm.outer(10);
}

drive();
