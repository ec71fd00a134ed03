// Larger input, and the time and memory that a call takes on it.
import { usedUp } from "./autoresearch_harness.mjs";

// One input as large as all of these together. An array gets more items or, with `inside`, larger items.
// An object grows field by field.
function joined(values, inside) {
  const [first] = values;
  if (typeof first === "string") return values.join("");
  if (Array.isArray(first) && !inside) return values.flat();
  const part = (key) => values.map((value) => value[key]).filter((each) => each !== undefined);
  if (Array.isArray(first)) return first.map((_, index) => joined(part(index), false));
  if (first?.constructor !== Object) return first;
  return Object.fromEntries(Object.keys(first).map((key) => [key, joined(part(key), inside)]));
}

// What `target` takes on a sample that is made `times` as large.
export async function costOf({ $grown, times, inside }, sample, target) {
  const [seed] = $grown.$sample;
  const before = process.resourceUsage().maxRSS;
  try {
    await usedUp(await target(await sample(seed))); // to warm up
    const samples = [];
    for (let index = 0; index < times; index++) samples.push(await sample(seed + index));
    const data = joined(samples, inside);
    const start = process.cpuUsage();
    await usedUp(await target(data));
    const { user, system } = process.cpuUsage(start);
    return { seconds: (user + system) / 1e6, megabytes: (process.resourceUsage().maxRSS - before) / 1024 };
  } catch (error) {
    return { raised: error?.name ?? typeof error };
  }
}
