// Times `target` for bench.mjs, one sample per process. It needs only Node 18 or later.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";

const REPEATS = 5; // after the first call, which is the warm-up and the cold metric
const now = performance.now.bind(performance); // before the code under test can replace it
const LOADED = now();

// Imports a module by its path from the tree under test, which is not where this file is.
export const load = (path) => import(pathToFileURL(path));

// Returns a function like Math.random whose numbers depend only on the seed.
export function seeded(seed) {
  let state = seed % 2147483647 || 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  random(); // the first number of a small seed is near 0
  return random;
}

// Turns an iterator into a list, since it does its work only when it is read.
export async function usedUp(result) {
  if (typeof result?.next !== "function" || !(result[Symbol.iterator] ?? result[Symbol.asyncIterator])) return result;
  const items = [];
  for await (const item of result) items.push(item);
  return items;
}

// A result as JSON. What JSON lacks is an object with a key such as "$Map".
export function described(value, above = []) {
  if (value === undefined) return { $undefined: true };
  if (typeof value === "function") return { $function: true };
  if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
  if (typeof value === "bigint" || typeof value === "symbol") return { [`$${typeof value}`]: value.toString() };
  if (value === null || typeof value !== "object") return value;
  if (above.includes(value)) return { $again: true };
  const path = [...above, value];
  const inner = (item) => described(item, path);
  if (Array.isArray(value)) return Array.from(value, inner);
  if (value instanceof ArrayBuffer) return inner(new Uint8Array(value));
  if (value instanceof RegExp || value instanceof Error) return { $text: String(value) };
  if (value[Symbol.iterator]) return { [`$${value.constructor?.name}`]: Array.from(value, inner) };
  if (typeof value.toJSON === "function") return inner(value.toJSON());
  const isInstance = ![Object.prototype, null].includes(Object.getPrototypeOf(value));
  const fields = Object.entries(value).filter(([name]) => !(isInstance && name.startsWith("_")));
  if (isInstance && value.toString !== Object.prototype.toString) fields.push(["$text", String(value)]);
  return Object.fromEntries(fields.map(([name, item]) => [name, inner(item)]));
}

// Times `target` on fresh inputs and prints the metrics, or with --cases acts as the probe.
export async function main(makeInput, target) {
  const importMs = now() - LOADED;
  const seed = Number(process.env.AUTORESEARCH_SEED ?? 1);
  const scenario = process.env.AUTORESEARCH_SCENARIO ?? "main";
  if (process.argv.includes("--cases")) {
    const probe = await import("./autoresearch_probe.mjs");
    return probe.main((seed) => makeInput(seeded(seed), scenario), target, seed);
  }
  const [random, times, hash] = [seeded(seed), [], createHash("sha1")];
  for (let repeat = 0; repeat <= REPEATS; repeat++) {
    const data = await makeInput(random, scenario); // fresh each time, so that a cache gains nothing
    const start = now();
    const result = await usedUp(await target(data));
    times.push(now() - start);
    hash.update(JSON.stringify(described(result)));
  }
  console.log(`METRIC time_ms=${times.slice(1).reduce((a, b) => a + b) / REPEATS}`);
  console.log(`METRIC cold_ms=${importMs + times[0]}`);
  console.log(`METRIC repeats=${REPEATS}`);
  console.log(`METRIC output_crc=${hash.digest().readUInt32BE()}`); // for the guard `output_crc == base`
}
