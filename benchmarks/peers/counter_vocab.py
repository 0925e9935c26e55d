"""counter_vocab.py CORPUS: count words with a Counter, and print `wv vocab`'s rows."""

import sys
from collections import Counter

counts: Counter[str] = Counter()
with open(sys.argv[1], encoding="utf-8") as lines:
    for line in lines:
        counts.update(line.split())
sys.stdout.writelines(f"{word} {count}\n" for word, count in counts.most_common())
