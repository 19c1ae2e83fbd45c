"""How many ordinary tables are read right: their encoding, and their separator.

Run it with `python -m tests.benchmarks.reading`. The tables are generated, and short ones are the hard ones.
"""

import csv
import io
import itertools
from collections import Counter

import numpy as np

from learnkit import LearnkitError
from learnkit.formats.tables.reading import Dialect, parse_table
from learnkit.formats.text import decode

WORDS = [
    ("cp1252", "Zürich Málaga Besançon Göteborg Århus größe año Genève élevé Tromsø açúcar café Müller crème città"),
    ("cp1252", "µs €3 £3 20°C a–b it’s m² ±2 ½ ×2"),
    ("cp1250", "Łódź Kraków Gdańsk Plzeň Győr Košice mały duży średni velký střední Žilina"),
    ("cp1251", "Москва Казань Пермь малый большой средний да нет старый новый время задача Київ София"),
    ("cp1253", "Αθήνα μικρό μεγάλο ναι όχι"),
    ("cp932", "東京 大阪 小さい 大きい テスト"),
    ("utf-8", "é ✓ Zürich Łódź Москва 東京"),
    ("utf-16-le", "a é Zürich Łódź Москва 東京"),
]
CELLS = [["x"], ["New York", "it's", "a b c"], ["2024-01-01 10:00"], ["a, b", "f(1,2)", "x"], ["[0.5, 0.25]"], ["x;y"]]
SURROUNDINGS = [
    ("", ""),
    ("Timings of March\n\n", ""),
    ("# made today, by a script\n# units: s\n", ""),
    ("", "\nMeasured on Monday\n"),
]


def outcome(read, expected):
    try:
        return "right" if read() == expected else "wrong"
    except LearnkitError:
        return "refused"


def written(rows, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def encoding_outcome(rng, encoding, words):
    names = rng.choice(rng.choice(words, rng.integers(1, 4)), rng.choice([3, 12, 400]))
    rows = [[f"c{row}", name, f"{rng.random():.2f}"] for row, name in enumerate(names)]
    text = written([["case", "subdomain", "time"], *rows], ",")
    return outcome(lambda: decode(text.encode(encoding), "t"), text)


def separator_outcome(rng, separator, cells, surroundings, size):
    mark = rng.choice([".", ","]) if separator in ";\t" else "."
    numbers = [f"{number:.2f}".replace(".", mark) for number in rng.lognormal(2, 2, size)]
    text = written([["name", "time"], *([rng.choice(cells), number] for number in numbers)], separator)
    return outcome(lambda: parse_table(text.join(surroundings), "t", Dialect()).column("time"), numbers)


def show(label, outcomes):
    counts = Counter(outcomes)
    print(f"| {label} | {counts['right']} | {counts['refused']} | {counts['wrong']} |")


def main(tables=200):
    rng = np.random.default_rng(7)
    print("| tables | right | refused | wrong |\n|---|---|---|---|")
    for encoding, words in WORDS:
        label = f"{encoding}, such as {words.split()[0]}"
        show(label, (encoding_outcome(rng, encoding, words.split()) for _ in range(tables)))
    for separator in ",;\t| ":
        forms = itertools.product(CELLS, SURROUNDINGS, (3, 30))
        show(f"separator {separator!r}", (separator_outcome(rng, separator, *form) for form in forms))


if __name__ == "__main__":
    main()
