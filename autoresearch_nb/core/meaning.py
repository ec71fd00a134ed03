"""What a metric's name and unit say about it: which way is better, and whether it is a time.

Only whole words count, so `sentiment_loss` is no time. Words that disagree give no answer.
"""

import re
from itertools import pairwise
from typing import Literal

Direction = Literal["lower", "higher"]

TIME_UNITS = {
    *"ps ns us µs μs ms s nsec usec msec sec secs min mins minute minutes hour hours".split(),
    *"second seconds millis micros nanos milliseconds microseconds nanoseconds".split(),
}
TIMES = TIME_UNITS - {"min"} | set("time latency duration elapsed runtime walltime".split())
RATES = set("throughput speed speedup qps rps fps tps iops mbps gbps gflops tflops".split())
SIZES = set("bytes kb mb gb kib mib gib size memory mem rss heap vram allocs allocations".split())
PENALTIES = {
    *"loss cost usd dollars bpb bpc perplexity ppl nll logloss rmse mse mae mape wer cer".split(),
    *"error errors err failures misses warnings regret query queries instructions cycles".split(),
}
MERITS = {
    *"accuracy acc auc auroc f1 precision recall coverage reward bleu rouge ndcg mrr iou".split(),
    *"psnr ssim passed correct solved".split(),
}
MERIT_RATES = {"pass", "win", "hit", "success"}  # as in `pass_rate`
# Words that may reverse the direction of the others, as in `time_saved`.
REVERSING = {
    *"neg negative minus inverse inv non not no free remaining left saved saving savings".split(),
    *"reduction improvement gain drop gap delta diff change ratio uptime".split(),
    *"between until life lifetime survival".split(),
}
SPREADS = set("std stdev stddev sd var variance spread range".split())  # of a merit, less is better
# What more of in a second is plainly better. Pauses or allocations in a second are not.
WORK = {
    *"ops op operations tok token tokens req reqs requests items rows records lines words".split(),
    *"samples examples images img frames events messages msgs docs documents files pages".split(),
    *"calls transactions steps iterations iters it elements elem batches packets nodes".split(),
    *"b bytes kb mb gb kib mib gib bits mbit gbit chars flops".split(),
}
# A word such as `dropped` or `caught` says what became of the things counted. These change nothing.
HARMLESS_PARTICIPLES = {
    *"processed generated parsed served completed handled decoded encoded rendered".split(),
    *"used elapsed passed solved weighted normalized squared allocated speed".split(),
}
IRREGULAR_PARTICIPLES = {"caught", "found", "lost", "kept", "seen"}
WORD = re.compile(r"[Ff]1(?!\d)|[A-Z]+(?![a-zµμ])|[A-Z]?[a-zµμ]+|/")
# Go names a benchmark after what it runs, and its result is a time whatever that is.
GO_BENCHMARK = re.compile(r"Benchmark[A-Z_][^:]*(?::|$)")


def direction_of(name: str, unit: str = "") -> Direction | None:
    """Which way is better, by the words of name and unit. None unless they have one reading."""
    words = _words(name, unit)
    found = set(words)
    if found & REVERSING:
        return None
    if _is_rate(words):
        return "higher" if _is_rate_of_work(words) else None
    if "per" in words:  # what it is divided by says nothing: more `tokens_per_mb` may be better
        found = set(words[: words.index("per")]) | (found & TIMES)
    if found & PENALTIES and not found & TIMES and _says_what_became_of_them(words):
        return None
    lower = bool(found & (TIMES | SIZES | PENALTIES))
    higher = bool(found & MERITS or ("rate" in found and found & MERIT_RATES))
    if higher and found & SPREADS:
        return None
    if lower == higher:
        return None
    return "lower" if lower else "higher"


def is_time(name: str, unit: str = "") -> bool:
    words = _words(name, unit)
    return bool(TIMES & set(words)) and not _is_rate(words) and not MERITS & set(words)


def is_clocked(name: str, unit: str = "") -> bool:
    """Whether it is a time or a rate, and so depends on how fast and how busy the machine is."""
    return is_time(name, unit) or _is_rate(_words(name, unit))


def is_size(name: str, unit: str = "") -> bool:
    return bool(SIZES & set(_words(name, unit)))


def _words(name: str, unit: str) -> list[str]:
    if benchmark := GO_BENCHMARK.match(name):
        name = name[benchmark.end() :].replace("B/op", "bytes/op") or "time"
    text = re.sub(r"\b([KMG])iB\b", r"\1IB", f"{name} {unit}")
    return ["per" if word == "/" else word.lower() for word in WORD.findall(text)]


def _is_rate(words: list[str]) -> bool:
    """Whether it counts something per unit of time, as `tokens_per_second` and `ops/s` do."""
    for before, word in zip(words, words[1:], strict=False):
        if word in TIME_UNITS and before in ("per", "tok", "tokens", "ops", "req", "items"):
            return True
    return bool(RATES & set(words)) and not TIMES & set(words)


def _is_rate_of_work(words: list[str]) -> bool:
    if set(words) & PENALTIES or _says_what_became_of_them(words):
        return False
    plain = [word for word in words if word not in HARMLESS_PARTICIPLES and word != "per"]
    counted = [before for before, word in pairwise(plain) if word in TIME_UNITS]
    return bool(RATES & set(words) or WORK & set(counted))


def _says_what_became_of_them(words: list[str]) -> bool:
    participles = {word for word in words if word.endswith("ed") or word in IRREGULAR_PARTICIPLES}
    return bool(participles - HARMLESS_PARTICIPLES)
