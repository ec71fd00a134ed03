// One sample per process. Fill in the marked places; the rest can stay as it is.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";

// Paths start at the tree under test, which is not where this file is.
const load = (path) => import(pathToFileURL(path));
// EDIT: load the code that should get faster, as in: const { summarize } = await load("src/index.js");

function makeInput(random, scenario) {
  // EDIT: build realistic input from `random`. Give the holdout input of another kind or size.
  return Array.from({ length: scenario === "main" ? 20000 : 5000 }, () => Math.floor(random() * 1e6));
}

async function target(data) {
  // EDIT: call that code, and return its result.
  throw new Error("Fill in makeInput and target in bench.mjs.");
}

let state = Number(process.env.AUTORESEARCH_SEED ?? 1) % 2147483647 || 1;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const times = [];
const hash = createHash("sha1");
for (let repeat = 0; repeat < 6; repeat++) { // the first is the warm-up, and the cold metric
  const data = makeInput(random, process.env.AUTORESEARCH_SCENARIO ?? "main"); // fresh each time
  const start = performance.now();
  const result = await target(data);
  times.push(performance.now() - start);
  hash.update(JSON.stringify(result) ?? "");
}
console.log(`METRIC time_ms=${times.slice(1).reduce((a, b) => a + b) / 5}`);
console.log(`METRIC cold_ms=${times[0]}`);
console.log(`METRIC output_crc=${hash.digest().readUInt32BE()}`);
