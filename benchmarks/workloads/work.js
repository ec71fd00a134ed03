// Usage: work.js UNITS. The time of a repeat is proportional to UNITS.
function unit(x) {
  for (let n = 0; n < 8000; n++) x = (Math.imul(x, 1103515245) + (x >>> 7) + n) | 0;
  return x;
}
const times = [];
let x = 1;
for (let repeat = 0; repeat < 6; repeat++) {
  const start = performance.now();
  for (let u = Number(process.argv[2]); u > 0; u--) x = unit(x);
  times.push(performance.now() - start);
}
console.log(`METRIC ms=${times.slice(1).sort((a, b) => a - b)[2]} result=${x}`);
