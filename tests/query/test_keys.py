"""Names are found by typing what they look like, by every kind of term that compares keys."""

import unicodedata

import pytest

TYPED = {
    "Łódź": "lodz",
    "Żółć": "zolc",
    "Ærøskøbing": "aeroskobing",
    "Blåbærgrød": "blabaergrod",
    "Đà Nẵng": "da nang",
    "Phở Việt": "pho viet",
    "ＵＳＢ　メモリ": "usb メモリ",
    "ｶﾞｲﾄﾞ": "ガイド",
    unicodedata.normalize("NFD", "パソコン"): "ﾊﾟｿｺﾝ",
    "נִסָּיוֹן": "נסיון",
    "أَحْمَد": "احمد",
    "إسلام": "اسلام",
    "We\u2019ve 1\u20132": "we've 1-2",
    "o\ufb03ce\u200b\xa0x": "office x",
}
APART = ["かき", "がき", "かぎ", "ハン", "バン", "パン", "कल", "काल", "कील", "कुल", "कूल"]


@pytest.fixture
def find(box):
    box.make(*(f"{name}/{name}.txt" for name in TYPED), *APART, "a\uff0fb", "a/b")
    box.index()
    return box.find


def test_names_are_found_as_they_look(find):
    for name, typed in TYPED.items():
        file = f"{name}/{name}.txt"
        assert find(f'"{typed}"') == [name, file]
        assert find(f'exact:"{typed}"') == [name]
        assert find(f'*"{typed}".t?t') == [file]
        assert find(f'"{typed}/{typed}"') == [file]
        assert find(f'"{typed}"/*') == [file]


def test_marks_that_make_another_letter_count(find):
    for name in APART:
        assert find(name) == find(f"exact:{name}") == find(f"*{name}") == [name]


def test_a_full_width_slash_separates_nothing(find):
    assert find("a/b") == ["a/b"]
    assert find("a\uff0fb") == ["a\uff0fb"]
