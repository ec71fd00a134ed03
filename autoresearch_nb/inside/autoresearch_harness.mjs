// Times `target` for bench.mjs, one sample per process. It needs only Node 18 or later.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";

const REPEATS = 5; // after the first call, which is the warm-up and the cold metric
const now = performance.now.bind(performance); // before the code under test can replace it
const LOADED = now();
const DEEPEST_DERIVED = 2;
export const IGNORED = new Set(process.env.AUTORESEARCH_IGNORE?.split(" ")); // from `behaviour.ignore`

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

// The text without what differs from one tree to the next.
export const portable = (text) => text.replaceAll(process.cwd(), ".");

// A value as JSON: all that a caller can observe, without private fields and caches.
// What JSON lacks is an object with a key such as "$Map". A part that cannot be read is "$unread".
export function described(value, { above = [], derived = 0, readsIterators = true } = {}) {
  if (value === undefined) return { $undefined: true };
  if (typeof value === "function") return { $unread: "function" };
  if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
  if (typeof value === "bigint" || typeof value === "symbol") return { [`$${typeof value}`]: value.toString() };
  if (value === null || typeof value !== "object") return value;
  if (above.includes(value)) return { $again: true };
  const walk = { above: [...above, value], derived, readsIterators };
  const inner = (item) => described(item, walk);
  const tag = `$${value.constructor?.name}`;
  if (Array.isArray(value)) return Array.from(value, inner);
  if (value instanceof ArrayBuffer) return { [tag]: Array.from(new Uint8Array(value)) };
  if (value instanceof RegExp || value instanceof Error) return { [tag]: portable(String(value)) };
  if (typeof value.next === "function" && !readsIterators) return { $iterator: null };
  if (value instanceof Map || value instanceof Set) return { [tag]: inOrder(Array.from(value, inner)) };
  if (ArrayBuffer.isView(value)) return { [tag]: Array.from(value, inner) };
  if ([Object.prototype, null].includes(Object.getPrototypeOf(value)) && !value[Symbol.iterator]) {
    return Object.fromEntries(inOrder(Object.entries(value).map(([name, item]) => [name, inner(item)])));
  }
  const parts = observed(value, walk);
  if (parts.length) return { [tag]: Object.fromEntries(parts) };
  return { [derived < DEEPEST_DERIVED ? "$unread" : "$not followed"]: tag.slice(1) };
}

function inOrder(items) {
  if (!IGNORED.has("order")) return items;
  return items.map((item) => JSON.stringify(item)).sort().map((text) => JSON.parse(text));
}

// All that an instance shows, as pairs of a name and a description.
function observed(value, walk) {
  const parts = [];
  const note = (name, read) => {
    try {
      const found = read();
      // A getter that makes a new object each time may lead to further new ones without end.
      const derived = walk.derived + (typeof found === "object" && found !== read() ? 1 : 0);
      parts.push([name, described(found, { ...walk, derived })]);
    } catch (error) {
      parts.push([name, { $raises: error?.name }]);
    }
  };
  if (walk.derived < DEEPEST_DERIVED) {
    for (const name of publicNames(value)) note(name, () => value[name]);
    if (value[Symbol.iterator]) parts.push(["$holds", Array.from(value, (item) => described(item, walk))]);
    if (typeof value.toJSON === "function") note("$json", () => value.toJSON());
  }
  if (value.toString !== Object.prototype.toString) note("$text", () => portable(String(value)));
  return parts;
}

function publicNames(value) {
  const names = new Set(Object.keys(value));
  for (let kind = Object.getPrototypeOf(value); kind && kind !== Object.prototype; kind = Object.getPrototypeOf(kind)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(kind))) if (get) names.add(name);
  }
  return [...names].filter((name) => !/^_|(^memo|Memo|^cache|Cache)d?([A-Z_]|$)/.test(name)).sort();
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
