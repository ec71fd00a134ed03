// Small, odd inputs made from realistic ones: text and JSON values. A mutation keeps the type.

// The most items of a list and characters of a text. Small ones come most often.
const SIZES = [...Array(10).fill([2, 80]), ...Array(7).fill([4, 200]), [12, 500], [12, 500], [70, 2000]];
const LONGEST_RECORD = 12; // A record is a short collection whose fields must all stay.
// Groups of characters to put into a text. A group that is listed more often is chosen more often.
const CHARACTERS = [
  ...Array(3).fill(" \t\n"),
  ...Array(2).fill("\r\\\x00\x7f\xa0é"),
  "\x01\x08\x0b\x0c\x1b\x1c\x1f\x85\u2003\u2028\ufeff",
  "019aeAZ_ßİ日٣²\u0301\u200b\u{1f600}",
  "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
];
const EDGES = [0, 1, -1, 2, 10, 100, 128, 256, 1000, 1024, 2 ** 16, 1e6, 2 ** 31, 2 ** 32, 1e9];
const isPlain = (value) => value?.constructor === Object;

export class Mutator {
  tried = new Map(); // how often each character was put in each context

  constructor(random) {
    this.below = (bound) => Math.floor(random() * bound);
    this.chance = (share) => random() < share;
    this.pick = (items) => items[this.below(items.length)];
  }

  // Returns a piece of the value, as JSON. `path` is its sample's seed, then the way to it.
  cut(value, path, size = this.pick(SIZES), windows = new Map()) {
    const [mostItems, mostCharacters] = size;
    if (typeof value === "string") return this.cutText(value, mostCharacters);
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (!Array.isArray(value) && !isPlain(value)) return { $sample: path };
    let keys = Object.keys(value);
    const isRecord = keys.length <= LONGEST_RECORD && (isPlain(value) || this.chance(0.7));
    if (!isRecord) {
      // Lists of one length get one window, so that columns still fit together.
      const count = Math.min(keys.length, 1 + this.below(mostItems));
      const start = this.below(keys.length - count + 1);
      if (!windows.has(keys.length)) windows.set(keys.length, [start, start + count]);
      keys = keys.slice(...windows.get(keys.length));
    }
    const parts = keys.map((key) => [key, this.cut(value[key], [...path, key], size, windows)]);
    return isPlain(value) ? Object.fromEntries(parts) : parts.map(([, part]) => part);
  }

  // Returns a piece of the text, which tends to start and end where a line does.
  cutText(text, most) {
    const size = most / 8 + this.below(most * 7 / 8);
    if (text.length <= Math.max(size, this.pick([0, 200, 200]))) return text;
    const place = this.below(text.length);
    const start = Math.max(text.lastIndexOf(this.pick("\n\n\n "), place) + 1, place - 200);
    const lineEnd = text.indexOf("\n", start + size) + 1;
    return text.slice(start, lineEnd && lineEnd < start + size + 200 && this.chance(0.8) ? lineEnd : start + size);
  }

  // Changes the piece in up to three places.
  mutated(piece) {
    const root = [piece];
    for (let left = this.pick([0, 1, 1, 1, 2, 2, 2, 3, 3, 3]); left; left--) {
      const all = [...places(root)];
      const leaves = all.filter(([holder, key]) => typeof holder[key] !== "object");
      if (!all.length) break;
      const [holder, key] = this.pick(leaves.length && this.chance(0.85) ? leaves : all);
      const alike = leaves.map(([h, k]) => h[k]).filter((other) => typeof other === typeof holder[key]);
      holder[key] = alike.length > 1 && this.chance(0.15) ? this.pick(alike) : this.changed(holder[key]);
    }
    return root[0];
  }

  changed(value) {
    if (typeof value === "boolean") return !value;
    if (typeof value === "string") return this.changedText(value);
    if (typeof value === "number") {
      const step = this.pick([-1, 0, 1]) * (Number.isInteger(value) ? 1 : this.pick([1, 0.5, 0.05, 1e-4]));
      const [power, edge] = [10 ** (1 + this.below(4)), this.pick(EDGES) + step];
      const found = this.pick([0, -value, value + step, value * power, value / power, this.below(24) - 3, edge, edge]);
      return Number.isInteger(value) ? Math.trunc(found) : found;
    }
    const items = Array.isArray(value) ? value : Object.entries(value);
    const one = this.below(items.length);
    const others = items.filter((_, index) => index !== one);
    const found = this.pick([[], others, [...items, ...items.slice(one, one + 1)], [...items].reverse()]);
    return structuredClone(Array.isArray(value) ? found : Object.fromEntries(found));
  }

  changedText(text) {
    // The places where a parser may decide something, each with the two tokens before it.
    const contexts = [[0, "\n"]];
    for (const token of text.slice(0, 2000).matchAll(/(\d+)|(\p{L}+)|./gsu)) {
      const [, before] = contexts.at(-1);
      contexts.push([token.index + token[0].length, before.slice(-1) + kindOf(token)]);
    }
    return this.chance(0.8) ? this.withCharacter(text, contexts) : this.withSpanEdited(text, contexts);
  }

  // Puts a character in, mostly in a context where it has seldom been tried.
  withCharacter(text, contexts) {
    const added = this.pick([...this.pick([...CHARACTERS, text || " "])]);
    const uses = ([, context]) => this.tried.get(context + added) ?? 0;
    const offers = Array.from({ length: 20 }, () => this.pick(contexts));
    const best = offers.reduce((one, other) => (uses(other) < uses(one) ? other : one));
    const [bestPlace, bestContext] = best;
    this.tried.set(bestContext + added, uses(best) + 1);
    const place = this.chance(0.12) ? this.below(text.length + 1) : bestPlace;
    const copies = this.chance(0.8) ? 1 : 3;
    const replaced = this.chance(0.25) ? 1 : 0;
    return text.slice(0, place) + added.repeat(copies) + text.slice(place + replaced);
  }

  // Deletes, doubles or recases a few characters, or cuts the text there.
  withSpanEdited(text, contexts) {
    const [place] = this.pick(contexts);
    const end = place + this.pick([1, 1, 2, 5, 20]);
    const [before, span, rest] = [text.slice(0, place), text.slice(place, end), text.slice(end)];
    const edits = [before + rest, before + span + span + rest, before + span.toUpperCase() + rest];
    return this.pick([...edits, ...edits, before, span + rest, ""]);
  }
}

// One character for a token: "0" for any number, "a" for any word, or else itself.
function kindOf([whole, number, word]) {
  if (number) return "0";
  return word ? "a" : whole;
}

// Yields [holder, key] for each part that may be changed.
function* places(holder) {
  for (const [key, value] of Object.entries(holder)) {
    if (value === null || value.$sample) continue;
    yield [holder, key];
    if (typeof value === "object") yield* places(value);
  }
}
