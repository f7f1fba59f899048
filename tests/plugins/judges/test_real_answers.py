"""Answers as models and vendors really write them, each with the score that a person would give."""

import pytest

import evalcore
from tests.plugins.judges.grading import grade, judge

pytestmark = pytest.mark.usefixtures("no_reports")

SAME = [
    # Citations
    ("Lisbon", "Lisbon [1]"),
    ("Lisbon", "Lisbon[1][2, 3][^4]【5†source】"),
    ("Lisbon", "Lisbon¹"),
    ("Lisbon", "[Lisbon](https://example.test/wiki/City_(Portugal))"),
    ("Lisbon", "Lisbon. ([example.test](https://example.test/a?utm_source=x))"),
    ("Lisbon", "Lisbon [[1]](https://example.test/a)"),
    ("sys.argv[1]", "`sys.argv[1]`"),
    ("1, 2, 3", "[1, 2, 3]"),
    ("https://example.test/a", "<https://example.test/a>"),
    # Numbers
    ("-40", "–40"),
    ("-40", "−40"),
    ("27", "27.00"),
    ("0.5", ".5"),
    ("3.5", "3,5"),
    ("3.5 km", "3.5km"),
    ("100 m", "100m"),
    ("12,500", "12\u202f500"),
    ("12,500", "12 500"),
    ("1,234,567.8", "1.234.567,8"),
    ("100000", "1,00,000"),
    ("3.11", "v3.11"),
    ("Python 3.11", "python3.11"),
    ("1973-74", "1973–74"),
    ("10^-3", "10⁻³"),
    ("1 1/2", "1½"),
    ("5 km2", "5 km²"),
    ("H2O", "H₂O"),
    ("5", "$5"),
    ("$5", "5"),
    ("€5", "5 €"),
    ("-$5", "$-5"),
    ("1973", "١٩٧٣"),
    ("3.5", "３．５"),
    # The letter A, and the article
    ("Vitamin A", "vitamin a"),
    ("Vitamin A deficiency", "vitamin a deficiency"),
    ("Class A Shares", "Class A shares"),
    ("A Tale of Two Cities", "Tale of Two Cities"),
    ("A major earthquake", "major earthquake"),
    ("Once Upon A Time", "once upon a time"),
    ("A", "(a)"),
    # Punctuation
    ("Macy's", "Macys"),
    ("Macy's", "Macy’s"),
    ("U.S.", "US"),
    ("USA", "the U.S.A."),
    ("Washington, D.C.", "Washington DC"),
    ("J. K. Rowling", "JK Rowling"),
    ("J.K. Rowling", "J K Rowling"),
    ("Hawaiʻi", "Hawaii"),
    ("Acme", "Acme™"),
    # Letters and marks
    ("محمد", "مُحَمَّد"),
    ("أحمد", "احمد"),
    ("שלום", "שָׁלוֹם"),
    ("Diyarbakır", "DİYARBAKIR"),
    ("Łódź", "Lodz"),
    ("Tromsø", "Tromso"),
    ("Đà Nẵng", "Da Nang"),
    ("Ærø", "Aero"),
    ("Straße", "STRASSE"),
    ("Lisbon", "Lis\xadbon"),
    ("ガス", "ｶﾞｽ"),
]
WITHIN = [
    ("2", "It has 2 moons [1]."),
    ("2019", "It was founded [2019]."),
    ("example.test", "See https://www.example.test/about"),
    ("/v1/items", "Call https://example.test/v1/items"),
    ("3.5", "约为3.5"),
    ("6.4%", "增长率为6.4%"),
    ("3.5", "3.5米"),
    ("-5度", "气温-5度"),
    ("5月", "3月-5月"),
    ("500", "截至2019，500人"),
    ("1995", "1990 –1995"),
    ("10%", "5%-10%"),
    ("40", "its height—40 metres"),
    ("1991", "in 1990,1991 and later"),
    ("5", "5km"),
    ("$5", "5 dollars"),
    ("A", "A is right"),
    ("A major", "It is in A major, like the first."),
    ("Lisbon", "Lisbon's old town"),
    ("Italie", "l'Italie"),
    ("US", "In the U.S. A lot changed."),
    ("กรุงเทพ", "เมืองหลวงคือกรุงเทพมหานคร"),
    ("เชียงใหม่", "จังหวัดเชียงใหม่"),
    ("เชียงใหม่", "จังหวัดเชียงใหม่" * 12),
    ("서울", "서울입니다"),
    ("1973", "1973년에"),
    ("NASA", "NASA는"),
    ("दिल्ली", "राजधानी दिल्ली है"),
]
DIFFERENT = [
    ("2", "[2]"),
    ("2", "It has 7 moons [1][2]."),
    ("Lisbon", "Porto ([source](https://example.test/wiki/Lisbon))"),
    ("Lisbon", "Porto. Source: https://example.test/wiki/Lisbon"),
    ("Node.js", "Deno, says [this](https://example.test/wiki/Node.js)"),
    ("sys.argv[1]", "sys.argv[2]"),
    ("5%", "增长3.5%"),
    ("5米", "高3.5米"),
    ("-5度", "5度"),
    ("3", "3.5米"),
    ("3", "3.5km"),
    ("5", ".5"),
    ("5", "3,5"),
    ("5", "1e-5"),
    ("1", "1.000"),
    ("500", "12\u2009500"),
    ("-$5 million", "$5 million"),
    ("$5", "€5"),
    ("$5", "5 €"),
    ("5%", "$5"),
    ("40", "–40"),
    ("11", "v3.11"),
    ("3.1", "3.10"),
    ("102", "10²"),
    ("10", "10²"),
    ("1990", "the 1990s"),
    ("380", "A380"),
    ("Vitamin A", "Vitamin C"),
    ("Hepatitis A", "Hepatitis B"),
    ("A major", "D major"),
    ("A-flat major", "E-flat major"),
    ("A positive", "O positive"),
    ("A", "It is a vitamin."),
    ("Don", "I don't know."),
    ("D", "I'd say C."),
    ("ปู", "ปี"),
    ("ข้าว", "ข่าว"),
    ("ข", "ข้"),
    ("かき", "かぎ"),
    ("कल", "काल"),
    ("울산", "서울산"),
]


def scores(gold, answer):
    return [grade(judge(name), answer, gold=[gold]).score for name in ("exact", "contains", "f1")]


@pytest.mark.parametrize(("gold", "answer"), SAME)
def test_another_spelling_is_the_same_answer(gold, answer):
    assert scores(gold, answer) == [1, 1, 1]


@pytest.mark.parametrize(("gold", "answer"), WITHIN)
def test_an_answer_is_found_in_a_sentence(gold, answer):
    exact, contains, _ = scores(gold, answer)
    assert (exact, contains) == (0, 1)


@pytest.mark.parametrize(("gold", "answer"), DIFFERENT)
def test_a_near_miss_is_a_miss(gold, answer):
    exact, contains, f1 = scores(gold, answer)
    assert (exact, contains) == (0, 0)
    assert f1 < 1


def test_a_shared_article_earns_no_f1():
    assert grade(judge("f1"), "a red fox", gold=["a grey fox"]).score == 0.5


@pytest.mark.parametrize(("finish_reason", "score"), [("stop", 1), ("length", 0)])
def test_a_reply_that_was_cut_off_earns_nothing(exa, openai, questions, finish_reason, score):
    openai.reply = lambda messages, tools: {"content": "50", "finish_reason": finish_reason}
    command = ["-m", "vendor=exa", "model=gpt-4.1", "model.client=http", "judge=contains,exact,f1"]

    (cell,) = evalcore.run([*command, *questions(1)]).summary.to_dict("records")

    assert [cell["score"], cell["exact_score"], cell["f1_score"]] == [score] * 3
