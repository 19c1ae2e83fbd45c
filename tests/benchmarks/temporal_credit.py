"""Inferred credit with its defaults, against the classic methods at their best settings."""

from learnkit.credit import World, run_experiment

TESTBEDS = ["scope", "umbrella", "key", "disc", "lock"]
RATES = [None, 0.002, 0.01, 0.05, 0.2]
CLASSICS = {
    "LastDecision": ["last-decision"],
    "Window": [f"window:weights={width}" for width in (2, 4, 8, 10)],
    "ProfitSharing": [f"profit-sharing:decay={decay}" for decay in (0.5, 0.9, 1)],
    "BucketBrigade": ["bucket-brigade"],
    "TDLambda": [f"td-lambda:lam={lam}" for lam in (0.5, 0.8, 1)],
}


def door():
    """A key pays off at the end of a distracting phase of random length."""

    def step(state, action):
        t, key = state
        if t == 0:
            return (1, action), 0
        if t == 30:
            return None, 4 * key
        return [(0.9, (t + 1, key), action / 2), (0.1, (30, key), action / 2)]

    return World(start=(0, None), step=step, observe=lambda state: (state[0] > 0) + (state[0] == 30), noise=1)


def jitter():
    """The first action's reward comes after a random delay."""

    def step(state, action):
        t, owed = state
        if t in (0, 39):
            return None if t else (1, action), 0
        return [(0.1, (t + 1, 0), owed), (0.9, (t + 1, owed), 0)]

    return World(start=(0, 0), step=step, observe=lambda state: state[0], noise=0.3)


def survival():
    """Every step pays 1, and a wrong action makes the end more likely."""

    def step(state, action):
        t, context = state
        risk = 1 if t == 39 else 0.02 if action == context else 0.3
        return [(risk, None, 1), *(((1 - risk) / 2, (t + 1, after), 1) for after in (0, 1))]

    return World(start=(0, 0), step=step, observe=lambda state: state[1])


VARIANTS = [
    *("scope:delay=12", "scope:noise=3", "scope:actions=5", "umbrella:length=40", "umbrella:noise=1", "key:noise=2"),
    *("key:length=40", "lock:noise=0.3", "disc:noise=0.1", "disc:noise=1", door, jitter, survival),
]


def row(*cells):
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:.4f}" for cell in cells), "|", flush=True)


def main():
    row("error after 1,000 episodes", *TESTBEDS)
    row(*["---"] * (1 + len(TESTBEDS)))
    row("Inferred(), untuned", *(found["inferred"] for found in run_experiment(TESTBEDS, "inferred").errors.values()))
    for name, variants in CLASSICS.items():
        errors = run_experiment(TESTBEDS, variants, seeds=3, sweep={"rate": RATES}).errors
        row(f"{name}, best of {len(variants) * len(RATES)}", *(min(found.values()) for found in errors.values()))
    print()
    row("other worlds", "Inferred()", "ProfitSharing()")
    row(*["---"] * 3)
    for name, found in run_experiment(VARIANTS, ["inferred", "profit-sharing"]).errors.items():
        row(name, *found.values())


if __name__ == "__main__":
    main()
