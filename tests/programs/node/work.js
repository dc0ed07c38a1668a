// Spends a known CPU time in each kind of code, and prints the seconds by phase as JSON.
'use strict';

const seconds = {};

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

// Seldom reads the CPU clock: see FOR_CPU_MS in burn.h.
function repeat(work, wanted) {
  const start = cpuSeconds();
  for (let rest = wanted; rest > 0; rest = start + wanted - cpuSeconds()) {
    for (const until = process.uptime() + rest; process.uptime() < until;) work();
  }
  seconds[work.name] = cpuSeconds() - start;
}

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function calls() {
  return fibonacci(30);
}

const text = 'ab'.repeat(500);
function matches() {
  for (let round = 0; round < 3; round++) /(a|b)*c/.test(text);
}

const numbers = Array.from({ length: 30000 }, (_, index) => (index * 7919) % 10007);
function sorts() {
  return numbers.slice().sort((left, right) => left - right);
}

const json = JSON.stringify(numbers.map((number) => ({ number })));
function parses() {
  return JSON.parse(json);
}

// Runs once, so it stays in the interpreter.
function outer(wanted) {
  for (const work of [calls, matches, sorts, parses]) repeat(work, wanted);
}

outer(Number(process.argv[2]));
console.log(JSON.stringify(seconds));
