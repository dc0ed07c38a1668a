// Nearly all the time is on the lines that are marked. Ünïcödé and 😀 here shift bytes against characters.
'use strict';
const { divide } = require('./inlined.js');

function grind(rounds) {
  let sum = 1.5;
  for (let round = 0; round < rounds; round++) {
    sum += 1;
    sum = 3 / (1 / (2 / (5 / (7 / (3 / (2 / sum + 1) + 1) + 1) + 1) + 1) + 1); // grind
    sum += 100000; // An operand that needs a prefix.
  }
  return sum;
}

function delegate(rounds) {
  let sum = 1.5;
  for (let round = 0; round < rounds; round++) {
    sum = divide(sum); // delegate
  }
  return sum;
}

function repeat(work) {
  const end = process.cpuUsage().user + 1e6 * process.argv[2];
  do {
    work(200000); // repeat
  } while (process.cpuUsage().user < end);
}

repeat(grind);
repeat(delegate);
