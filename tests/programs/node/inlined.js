// Another script, whose function the optimising compilers inline into lines.js.

exports.divide = function divide(number) {
  const more = number + 1;
  return 3 / (1 / (2 / (5 / (7 / (3 / (2 / more + 1) + 1) + 1) + 1) + 1) + 1); // divide
};
