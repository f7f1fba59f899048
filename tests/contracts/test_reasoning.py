import pytest

from evalcore import final_answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>Maybe Porto. No.</think>\nLisbon", "Lisbon"),
        ("Maybe Lisbon. No.\n</think>\nPorto", "Porto"),
        ('Not "Porto"</think>Lisbon', "Lisbon"),
        (' <THINKING>\nPorto?\n</THINKING>"Lisbon"', '"Lisbon"'),
        ("<think>Porto?</think>It is <think>Faro?</think>Lisbon", "It is Lisbon"),
        ("<think>Perhaps Lisbon, or", ""),
        ("<think>Porto?</think><think>Perhaps Lisbon, or", ""),
        ("Porto\n<think>Or Lisbon", "Porto"),
    ],
)
def test_reasoning_is_left_out(reply, answer):
    assert final_answer(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        " Lisbon, as 1 < 2\n",
        "It writes a <think> tag first.",
        "Between `<think>` and `</think>`.",
        'answer = reply.split("</think>")[-1]\n',
        'answer = re.sub(r"<think>.*?</think>", "", reply)\n',
    ],
)
def test_a_reply_with_no_reasoning_is_untouched(reply):
    assert final_answer(reply) == reply
