// Holds 40 MB outside V8's heap when it ends.
function by_script() {
    return Buffer.alloc(40 << 20); // by_script
}

globalThis.kept = by_script();
process.reallyExit(0);
