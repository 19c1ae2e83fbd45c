"""A rule space of your own: which motif do the positive DNA sequences share? Four strategies find out."""

import numpy as np

import learnkit as lk

LETTERS = "ACGT"


class Motifs:
    """A hypothesis is a string, and covers the sequences that contain it. None covers nothing."""

    # The order of generality, for depth-first, breadth-first and version-space.

    def covers(self, motif, sequence):
        return motif is not None and motif in sequence

    def more_general(self, a, b):
        return b is None or self.covers(a, b)

    def most_specific(self):
        return [None]

    def most_general(self):
        return [""]

    def generalize(self, motif, sequence):
        """The longest pieces of the motif that the sequence contains."""
        if motif is None:
            return [sequence]
        pieces = {motif[start:stop] for stop in range(len(motif) + 1) for start in range(stop + 1)}
        shared = sorted(piece for piece in pieces if piece in sequence)
        return [piece for piece in shared if not any(piece in other and piece != other for other in shared)]

    def specialize(self, motif, sequence):
        """The shortest extensions of the motif that the sequence lacks."""
        found, contained = [], [motif]
        while contained:
            longer = sorted({new for old in contained for letter in LETTERS for new in (letter + old, old + letter)})
            found += [new for new in longer if new not in sequence and not any(short in new for short in found)]
            contained = [new for new in longer if new in sequence]
        return found

    # Sampling, for population.

    def sample(self, rng):
        return random_sequence(rng, rng.integers(2, 5))

    def mutate(self, motif, rng):
        motif, letter = motif or "", random_sequence(rng, 1)
        return [letter + motif, motif + letter, motif[1:], motif[:-1]][rng.integers(4)]

    def describe(self, motif):
        return "nothing" if motif is None else f"contains {motif!r}"


def random_sequence(rng, length):
    return "".join(rng.choice(list(LETTERS), length))


def labelled_sequences(count, motif="TATAG"):
    """Random sequences, with the motif planted in about half of them."""
    rng = np.random.default_rng(0)
    planted = (motif if rng.random() < 0.5 else random_sequence(rng, len(motif)) for _ in range(count))
    sequences = [random_sequence(rng, 6) + middle + random_sequence(rng, 6) for middle in planted]
    return [(sequence, motif in sequence) for sequence in sequences]


examples = labelled_sequences(400)
problem = lk.Problem.from_examples(Motifs(), examples)

if __name__ == "__main__":
    print("Laws checked:", ", ".join(lk.check_space(Motifs(), [sequence for sequence, _ in examples[:4]])))
    for strategy in ("depth-first", "breadth-first", "version-space", "population"):
        result = lk.learn(problem, strategy, budget=5000)
        print(f"{strategy:14} {'accepted' if result.accepted else 'refused'}: {result.describe(result.best)}")
