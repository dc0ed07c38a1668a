// The boxes of a flame graph. A box finds its children only when they are asked for.

class Box {
  /** @param {Sides} sides @param {boolean} isInverted @param {Box?} parent @param {Func} func */
  constructor(sides, isInverted, parent, func) {
    this.sides = sides;
    this.isInverted = isInverted;
    this.parent = parent;
    this.func = func;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.before = parent ? 0 : sides.before.whole;
    this.after = parent ? 0 : sides.after.whole;
    this.doubt = 0; // Of "after".
    // Its nodes of the tree. Inverted, each is followed by the leaf whose value it carries.
    /** @type {number[]} */
    this.members = parent ? [] : [0];
    /** @type {Box[]?} */
    this.knownChildren = null;
  }

  /** What decides its width: in a comparison both sides, so that what is new and what is gone both show. */
  get size() {
    return this.before + this.after;
  }

  /** @param {(node: number, leaf: number) => void} visit */
  visitNextNodes(visit) {
    if (!this.isInverted) {
      for (const member of this.members)
        for (let node = TREE.firstChildren[member]; node; node = TREE.nextSiblings[node]) visit(node, node);
    } else if (!this.parent) {
      for (let node = 1; node < TREE.size; node++) visit(node, node);
    } else {
      for (let index = 0; index < this.members.length; index += 2)
        if (TREE.parents[this.members[index]])
          visit(TREE.parents[this.members[index]], this.members[index + 1]);
    }
  }

  // The widest first.
  /** @returns {Box[]} */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    const [before, after] = [this.sides.before, this.sides.after].map((sums) =>
      this.isInverted ? sums.self : sums.total
    );
    const { doubt } = this.sides.after;
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.visitNextNodes((node, leaf) => {
      if (!before[leaf] && !after[leaf]) return;
      const id = TREE.functions[node];
      let child = found.get(id);
      if (!child) found.set(id, (child = new Box(this.sides, this.isInverted, this, FUNCTIONS[id])));
      child.before += before[leaf];
      child.after += after[leaf];
      if (doubt) child.doubt += (this.isInverted ? doubt.self : doubt.total)[leaf];
      child.members.push(node);
      if (this.isInverted) child.members.push(leaf);
    });
    return (this.knownChildren = [...found.values()].sort((left, right) => right.size - left.size));
  }

  /** From the root to this one. */
  get path() {
    const boxes = [];
    for (let /** @type {Box?} */ box = this; box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  // The box below this root that is most like one of another graph.
  /** @param {Box} other */
  find(other) {
    /** @type {Box} */
    let box = this;
    for (const step of other.path.slice(1)) {
      const child = box.children.find((each) => each.func === step.func);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
