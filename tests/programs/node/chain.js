// Calls that do next to nothing, so that most of the time goes into making and leaving frames.
'use strict';

function inner(value) { return value + 1; }
function middle(value) { return inner(value) & 0xffff; }

function outer(rounds) {
  let value = 0;
  while (rounds--) value = middle(value);
  return value;
}

outer(5e6);
