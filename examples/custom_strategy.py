"""A strategy of one's own: successive halving, which doubles the cases each time it halves the field."""

from tune_parameters import problem

import learnkit as lk


class SuccessiveHalving:
    def __init__(self, field=32):
        self.field = field

    def search(self, lab):
        best = lab.start
        while True:  # the lab ends the search when the budget is spent
            rivals = [best, *(lab.space.mutate(best, lab.rng) for _ in range(self.field - 1))]
            cases = []
            while len(rivals) > 1:
                cases += lab.cases(max(len(cases) // len(lab.subdomains), 1))
                rivals = lab.test(rivals, cases).ranked()[: len(rivals) // 2]  # known results cost nothing
            best = rivals[0]
            yield [best]


if __name__ == "__main__":
    print(lk.learn(problem, SuccessiveHalving(), budget=3000))
