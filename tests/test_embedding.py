import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.hashing import hash_strings
from quadwatch.models.text.embedding import MIN_FRAGMENT_LENGTH, VECTOR_LENGTH, WHOLE_WORD, embed
from quadwatch.models.text.index import MISSING, build_index, row_of
from quadwatch.models.text.table import DIMENSIONS, WORD_START, ensure_table
from quadwatch.models.text.terms import tokenise

with np.load(ensure_table()) as table:
    ROWS = dict(zip(table["hashes"].tolist(), table["rows"], strict=True))


def plain_sum(word):
    total, rest = np.zeros(DIMENSIONS), WORD_START + word
    while rest.startswith(WORD_START) or len(rest) >= MIN_FRAGMENT_LENGTH:
        hashes = hash_strings([rest[:end] for end in range(1, len(rest) + 1)]).tolist()
        end = max(end for end, each in enumerate(hashes, 1) if each in ROWS)
        weight = WHOLE_WORD * len(rest[:end].removeprefix(WORD_START)) // len(word)
        total, rest = total + weight * ROWS[hashes[end - 1]].astype(float), rest[end:]
    return total


@given(st.lists(st.text("aeinst", min_size=1, max_size=4).map("lamp".__add__), min_size=1, max_size=5))
def test_a_vector_is_the_sum_of_the_longest_pieces_each_by_its_share_of_its_word(words):
    total = sum(map(plain_sum, words))
    vector = embed(tokenise([" ".join(words)]))[0]
    assert np.abs(vector - VECTOR_LENGTH * total / np.linalg.norm(total)).max() < 0.501


@given(st.lists(st.integers(1, 2**64 - 1) | st.integers(1, 40), unique=True), st.integers(0, 20))
def test_an_index_finds_what_it_holds_and_nothing_else(numbers, held):
    hashes = np.array(numbers, np.uint64)
    index = build_index(hashes[:held])
    assert [row_of(*index, each) for each in hashes] == [
        i if i < held else MISSING for i in range(len(hashes))
    ]
