"""Learn which entry a cache should evict from your own trace, compare the rule with LRU, and export it to C.

    python examples/cache_eviction.py trace.txt --size 500

The trace has one key a line. With no file, a small trace is generated. Like Redis, the cache looks at a sample of its
entries and evicts the one with the highest priority.
"""

import argparse
import functools
from collections import OrderedDict
from pathlib import Path

import numpy as np

import learnkit as lk
from learnkit.spaces import Decisions

# Each feature is log(1 + x), where x is counted in requests.
FEATURES = [
    "unused",  # the time since the entry was last requested
    "age",  # the time since it entered the cache
    "hits",  # its hits since then
    "requests",  # its key's requests so far, also before it entered
]
SAMPLE = 32
FEWEST_CASES = 24
CASE_LENGTH = 30  # At most, in times the cache's size. A case starts with an empty cache, so it must not be short.


def miss_ratio(policy, keys, size):
    rng = np.random.default_rng(0)
    slot_of, key_in, requests, evicted_by = {}, [], {}, {}
    facts = np.zeros((size, len(FEATURES)))  # For each slot: the last use, the entry, the hits and the requests.
    misses = evictions = 0
    for now, key in enumerate(keys):
        requests[key] = requests.get(key, 0) + 1
        if key in slot_of:
            _, entered, hits, _ = facts[slot_of[key]].tolist()
            facts[slot_of[key]] = now, entered, hits + 1, requests[key]
            continue
        misses += 1
        if key in evicted_by:  # This miss is the fault of one earlier decision.
            policy.feedback(-1.0, to=evicted_by.pop(key))
        if len(key_in) < size:
            slot = len(key_in)
            key_in.append(key)
        else:
            sample = rng.integers(size, size=SAMPLE)
            options = facts[sample]
            options[:, :2] = now - options[:, :2]
            slot = sample[policy.choose(np.log1p(options))]
            evicted_by[key_in[slot]] = evictions
            evictions += 1
            del slot_of[key_in[slot]]
        slot_of[key], key_in[slot] = slot, key
        facts[slot] = now, now, 0, requests[key]
    return misses / len(keys)


def exact_lru(keys, size):
    cache, misses = OrderedDict(), 0
    for key in keys:
        misses += key not in cache
        cache[key] = None
        cache.move_to_end(key)
        if len(cache) > size:
            cache.popitem(last=False)
    return misses / len(keys)


def read_trace(path):
    """The keys as numbers."""
    numbers = {}
    with path.open("rb") as lines:
        return [numbers.setdefault(key, len(numbers)) for key in map(bytes.strip, lines) if key]


def generated_trace():
    """Popular keys, among keys that are requested only once."""
    rng = np.random.default_rng(0)
    popular = (1000 ** rng.random(30_000)).astype(int)
    return np.where(rng.random(len(popular)) < 0.7, popular, 1000 + np.arange(len(popular))).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", nargs="?", type=Path)
    parser.add_argument("--size", type=int, default=50, help="how many entries the cache holds (default 50)")
    parser.add_argument("--budget", type=int, default=60, help="how many runs to spend (default 60)")
    parser.add_argument("--export", type=Path, metavar="FILE.c", help="write the C code here, and do not print it")
    args = parser.parse_args()
    try:
        keys = read_trace(args.trace) if args.trace else generated_trace()
    except OSError as error:
        parser.error(f"{args.trace} cannot be read: {error.strerror}.")

    # The last quarter is kept for the comparison. The rest is cut into cases that share no request.
    past, future = keys[: 3 * len(keys) // 4], keys[3 * len(keys) // 4 :]
    length = min(CASE_LENGTH * args.size, len(past) // FEWEST_CASES)
    if args.size < 1 or len(set(past[:length])) <= args.size:
        parser.error(f"{len(keys):,} requests are too few to fill a cache of {args.size:,} in {FEWEST_CASES} parts.")
    cases = [tuple(past[start : start + length]) for start in range(0, len(past) - length + 1, length)]

    space = Decisions(FEATURES)
    lru = space.parse("unused")
    problem = lk.Problem(space, lru, {"trace": cases}, functools.partial(miss_ratio, size=args.size))
    result = lk.learn(problem, "credit", budget=args.budget)
    print(result)
    print(f"\nMiss ratio on the last {len(future):,} requests, which the learner never saw:")
    print(f"    LRU       {exact_lru(future, args.size):.3f}")
    print(f"    the rule  {miss_ratio(result.best, future, args.size):.3f}\n")
    source = lk.export(space, result.best, "c", name="evict")
    if not args.export:
        print(source)
    elif result.accepted:
        args.export.write_text(source, encoding="utf-8")
        print(f"Wrote {args.export}.")
    else:
        print(f"No rule was accepted, so {args.export} was not written.")


if __name__ == "__main__":
    main()
