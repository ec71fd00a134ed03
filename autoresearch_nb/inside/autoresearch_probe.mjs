// `bench.mjs --cases`: prints what `target` gives for thousands of small inputs.
// A second process makes the calls, so that a hang or a crash costs one case.
import { fork } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { IGNORED, described, portable, seeded, usedUp } from "./autoresearch_harness.mjs";
import { costOf } from "./autoresearch_growth.mjs";
import { Mutator } from "./autoresearch_mutations.mjs";

const OWN_INPUTS = fileURLToPath(new URL("inputs", import.meta.url));
const MOST_CASES = 5000;
const SAMPLE_EVERY = 400; // cases
const LARGEST_OUTPUT = 16 * 2 ** 20;
const LARGEST_RESULT = 2 ** 17;
const TIMED_OUT = '"timed_out": true';
const RAISED = '"result": {"raised":';
const seconds = () => performance.now() / 1000;

// Prints the requested cases, then new ones. `sample` makes a realistic input from a seed.
export async function main(sample, target, seed) {
  if (process.argv.includes("--serve")) return serve(sample, target);
  if (process.argv.includes("--sample")) {
    return console.log(inspect(await sample(seed), { maxArrayLength: 8, maxStringLength: 600, depth: 3 }));
  }
  process.stdout.on("error", () => process.exit()); // as when piped to `head`
  const asked = process.env.AUTORESEARCH_CASES;
  const request = asked ? JSON.parse(readFileSync(asked, "utf8")) : { inputs: [], seconds: 10 };
  const worker = new Worker();
  let hangs = 0;
  for (const form of request.inputs) {
    const answer = await worker.show(JSON.stringify(form), request.patience);
    // A larger input may well hang, and the next needs a new process for its peak of memory.
    if (form?.$grown) worker.close();
    else if (answer === TIMED_OUT) hangs++;
    if (hangs === 3 && !request.seconds) break;
  }
  if (request.seconds) await explore(worker, sample, new Mutator(seeded(seed)), request.seconds);
  worker.close();
}

// Prints new cases for about `allowed` seconds: whole samples, and mutated pieces of them.
async function explore(worker, sample, mutator, allowed) {
  const own = ownInputs(await sample(1));
  const seen = new Set();
  const accepted = []; // the inputs that gave a result
  const samples = []; // the latest, each with its path
  for (const value of own) await worker.show(JSON.stringify(value), 60);
  let until = seconds() + allowed;
  let raised = 0;
  let patience, line;
  const latest = until + 2 * allowed;
  for (let attempt = 0; attempt < 4 * MOST_CASES && seen.size < MOST_CASES; attempt++) {
    const began = seconds();
    const mostlyRepeats = seen.size < attempt / 4;
    if (attempt % SAMPLE_EVERY === 0 || mostlyRepeats) {
      const seed = 1 + mutator.below(2 ** 31 - 2);
      samples.push([await sample(seed), [seed]]);
      samples.splice(0, samples.length - 8);
      seen.add((line = JSON.stringify({ $sample: [seed] })));
      await worker.show(line, 3600);
      patience = 0.25 + 5 * worker.took;
      if (!attempt) until += seconds() - began; // a slow target still gets its small cases
    } else if (accepted.length && mutator.chance(Math.max(0.1, raised / seen.size))) {
      // Where most pieces are refused, go on from those that were not.
      line = JSON.stringify(mutator.mutated(JSON.parse(mutator.pick(accepted))));
    } else {
      const source = own.length && mutator.chance(0.4) ? [mutator.pick(own), [1]] : mutator.pick(samples);
      line = JSON.stringify(mutator.mutated(mutator.cut(...source)));
    }
    if (!seen.has(line)) {
      seen.add(line);
      const answer = await worker.show(line, patience);
      // After a hang or a crash, the time that it cost is given back, up to a limit.
      if (!worker.child) until = Math.min(until + seconds() - began, Math.max(latest, until));
      else if (answer.startsWith(RAISED)) raised++;
      else if (line.length < 2000) accepted.push(line);
    }
    if (seconds() > until || worker.printed > LARGEST_OUTPUT) break;
  }
}

// Each file of inputs/, in the shape of what makeInput returns.
function ownInputs(like, folder = OWN_INPUTS) {
  const listed = Array.isArray(like) && typeof like[0] === "string";
  const isText = listed || typeof like === "string";
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name[0] !== ".") : [];
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    if (statSync(path).isDirectory()) return ownInputs(like, path);
    try {
      if (statSync(path).size > 2 ** 20) throw new Error("it is larger than the limit of 1 MB");
      const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
      if (listed) return asLists(text, like, name);
      return [isText ? text : JSON.parse(text)];
    } catch (error) {
      console.error(`${path} must hold ${isText ? "UTF-8 text" : "JSON"}: ${error.message}`);
      return process.exit(1);
    }
  });
}

// The inputs that one file gives a target that takes a list of texts. One is the whole file as the only item.
// Before it comes a JSON file's own list, or else the file's lines if the items of a sample are single lines.
function asLists(text, like, name) {
  try {
    const items = name.endsWith(".json") && JSON.parse(text);
    if (Array.isArray(items) && items.every((item) => typeof item === "string")) return [items, [text]];
  } catch {} // then it is a text like any other
  const oneLineEach = like.every((item) => !/\n./.test(item));
  return oneLineEach ? [text.replace(/\r?\n$/, "").split(/\r?\n/), [text]] : [[text]];
}

// The second process, which calls the target. It is started again after a hang or a crash.
class Worker {
  printed = 0;

  // Runs the input in `line`, prints the case, and returns what was printed after the input.
  async show(line, patience) {
    if (!this.child) {
      this.child = fork(process.argv[1], ["--cases", "--serve"], { stdio: ["ignore", "ignore", "ignore", "ipc"] });
      if ((await this.hear(3600)) !== "ready") throw new Error("The probe's second process did not start.");
    }
    const began = seconds();
    this.child.send(line, () => {});
    const answer = await this.hear(patience);
    this.took = seconds() - began;
    this.printed += line.length + answer.length;
    await new Promise((written) => process.stdout.write(`{"input": ${line}, ${answer}, "typed": true}\n`, written));
    return answer;
  }

  // Waits for the next answer. If the process hangs or ends, the answer says so.
  hear(patience) {
    const child = this.child;
    return new Promise((resolve) => {
      const settle = (answer, lost) => {
        clearTimeout(timer);
        child.removeAllListeners("message").removeAllListeners("exit");
        if (lost) {
          child.kill("SIGKILL");
          this.child = null;
        }
        resolve(answer);
      };
      const timer = setTimeout(settle, 1000 * patience, TIMED_OUT, true);
      child.on("message", (answer) => settle(answer, false));
      child.on("exit", (code, signal) => settle(`"result": {"crashed": "exit ${code ?? signal}"}`, true));
    });
  }

  close() {
    this.child?.disconnect();
    this.child = null;
  }
}

// Is the second process: answers each input with its result.
function serve(sample, target) {
  async function revived(form) {
    if (form === null || typeof form !== "object") return form;
    if (form.$sample) return form.$sample.slice(1).reduce((part, key) => part[key], await sample(form.$sample[0]));
    for (const key of Object.keys(form)) form[key] = await revived(form[key]);
    return form;
  }

  process.on("disconnect", () => process.exit());
  process.on("message", async (line) => {
    const form = JSON.parse(line);
    const text = JSON.stringify(await (form?.$grown ? costOf(form, sample, target) : outcome(target, await revived(form))));
    const long = () => JSON.stringify({ $long: createHash("sha1").update(text).digest("hex") });
    process.send(`"result": ${text.length > LARGEST_RESULT ? long() : text}`);
  });
  process.send("ready");
}

// The result as JSON or, if the call did more than return, an object that names each effect.
async function outcome(target, data) {
  const state = () => JSON.stringify(described(data, { readsIterators: false }));
  const before = state();
  const effects = {};
  const streams = Object.entries({ printed: process.stdout, "printed as an error": process.stderr });
  for (const [name, stream] of streams) {
    stream.write = (text) => {
      if (!IGNORED.has("output")) effects[name] = (effects[name] ?? "") + portable(String(text));
      return true;
    };
  }
  try {
    const result = described(await usedUp(await target(data)));
    if (state() !== before) effects["left its input as"] = JSON.parse(state());
    return Object.keys(effects).length ? { returned: result, ...effects } : result;
  } catch (error) {
    const raised = error?.name ?? typeof error;
    if (IGNORED.has("messages") || !isTheProjectsOwn(error)) return { raised };
    return { raised, message: portable(String(error?.message ?? error)) };
  }
}

// Whether the project made this error. The wording of Node's and of libraries' errors is not ours.
function isTheProjectsOwn(error) {
  if (!(error instanceof Error)) return true;
  const frame = error.stack?.split("\n").find((line) => line.startsWith("    at "));
  const [, place, line, column] = frame?.match(/((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/) ?? [];
  const path = place?.startsWith("file:") ? fileURLToPath(place) : place;
  if (!path || path.includes("/node_modules/") || !existsSync(path)) return false;
  // Node places an error at the expression that made it, which for the project's own is a `new`.
  const source = readFileSync(path, "utf8").split("\n")[line - 1]?.slice(column - 1);
  return /^(new\s+)?[\w.]*(Error|Exception)\b/.test(source ?? "");
}
