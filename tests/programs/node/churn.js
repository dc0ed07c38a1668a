// Makes many functions and drops most, so that the collector moves the rest and new ones take their place.
// Each survivor then calls the function that bears its number, and nothing else does.
'use strict';
const vm = require('vm');

function make(number) {
  const source = `(function () {
    function inner_${number}(rounds) { let sum = 0; while (rounds--) sum += rounds % 7; return sum; }
    return function outer_${number}(rounds) { return inner_${number}(rounds) + 1; };
  })()`;
  const made = vm.runInThisContext(source, { filename: `/made/${number}.js` });
  for (let call = 0; call < 20; call++) made(5);
  return made;
}

function useSurvivors(survivors) {
  for (const survivor of survivors) survivor(100000);
}

const survivors = [];
for (let round = 0; round < 4; round++) {
  for (let index = 0; index < 500; index++) {
    const made = make(round * 500 + index);
    if (index % 10 === 0) survivors.push(made);
  }
  gc();
  gc();
  useSurvivors(survivors);
}
