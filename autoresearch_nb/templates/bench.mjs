// The benchmark and, with --cases, the probe. Fill in the three marked places.
import { load, main } from "./autoresearch_harness.mjs";

// EDIT: load the code that should get faster, as in: const { summarize } = await load("src/index.js");

function makeInput(random, scenario) {
  // EDIT: build realistic input from `random`. Give the holdout other input, no smaller.
  return Array.from({ length: scenario === "main" ? 20000 : 50000 }, () => Math.floor(random() * 1e6));
}

async function target(data) {
  // EDIT: call that code, and return its whole result.
  throw new Error("Fill in makeInput and target in bench.mjs.");
}

await main(makeInput, target);
