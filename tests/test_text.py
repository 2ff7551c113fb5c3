import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.hashing import hash_strings
from quadwatch.models.text.embedding import VECTOR_LENGTH, cosine, embed
from quadwatch.models.text.terms import (
    HASHTAG,
    MAX_TERMS_PER_POST,
    MENTION,
    WORD,
    extract_terms,
    fold,
    spell_terms,
    tokenise,
)

TEXTS = st.text(st.sampled_from("ab1_ #@:/.htpsw\n火灾のไฟé😀ßＡ&;") | st.characters(), max_size=60)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Fire at #DamSquare, fire! https://example.org/x?a=1", ["fire", "at", "damsquare"]),
        ("ＦＩＲＥ 𝐟𝐢𝐫𝐞 &amp; Straße", ["fire", "strasse"]),
        ("A1 2015 a 🔥 www.example.org", ["a1"]),
        ("#one#two", ["one", "two"]),
        ("#天津爆炸#好大", ["天津爆炸", "天津", "津爆", "爆炸", "好大"]),
        ("#看 球赛#", ["看 球赛", "球赛"]),
        ("#iPhone6#真好", ["iphone6", "真好"]),
        ("#東京 #火事", ["東京", "火事"]),
        ("@张三丰 在http://example.org/a看球", ["张三丰", "看球"]),
        ("आग लगी", ["आग", "लगी"]),
        ("ไฟไหม้", ["ไฟไห", "ฟไหม", "ไหม้"]),
        ("", []),
    ],
)
def test_terms(text, terms):
    assert spell_terms([text]) == [terms]


def test_a_term_keeps_its_strongest_kind():
    terms, _ = extract_terms(tokenise(["smoke @brigade fire #fire"]))
    assert terms["kind"].tolist() == [WORD, MENTION, HASHTAG]


@given(st.lists(st.text("abcéж12_ ,.#@!", max_size=40), max_size=5))
def test_spaced_scripts_split_as_a_regular_expression_would(texts):
    def slowly(text):
        words = regex.findall(r"\w{2,}", fold(text))
        return list(dict.fromkeys(word for word in words if regex.search(r"\p{L}", word)))

    assert spell_terms(texts) == list(map(slowly, texts))


@given(st.lists(TEXTS, max_size=5))
def test_a_text_reads_the_same_alone_as_in_a_batch(texts):
    spelt, vectors = spell_terms(texts), embed(tokenise(texts))
    terms, _ = extract_terms(tokenise(texts))
    assert terms["hash"].tolist() == hash_strings([term for each in spelt for term in each]).tolist()
    for text, its_terms, vector in zip(texts, spelt, vectors, strict=True):
        assert spell_terms([text]) == [its_terms]
        assert embed(tokenise([text]))[0].tolist() == vector.tolist()
        assert not vector.any() or np.linalg.norm(vector) == pytest.approx(VECTOR_LENGTH, abs=3)


def test_a_long_text_gives_a_bounded_number_of_terms():
    texts = [" ".join(f"w{i}" for i in range(2000)), "".join(map(chr, range(0x4E00, 0x6000)))]
    assert list(map(len, spell_terms(texts))) == [MAX_TERMS_PER_POST] * 2


def test_translations_lie_closer_than_other_subjects():
    fire, spanish, chinese, music = embed(
        tokenise(["a big fire", "un gran incendio", "大火灾", "a big concert"])
    )
    assert min(cosine(fire, spanish), cosine(fire, chinese)) > cosine(fire, music) + 0.2
