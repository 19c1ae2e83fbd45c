import pytest

from strategies.proposer.replies import without_tagged_reasoning


@pytest.mark.parametrize("reasoning", ["<think>x=0</think>", "[THINK]x=0[/THINK]", "Try\n```\nx=0\n```\n</think>\n\n"])
def test_leading_reasoning_is_dropped(reasoning):
    assert without_tagged_reasoning(f"{reasoning}x=1") == "x=1"


@pytest.mark.parametrize("answer", ["Stop at </think> and answer.", "```\n</think>\n```", "[thought] + 1"])
def test_an_answer_may_mention_a_tag(answer):
    assert without_tagged_reasoning(answer) == answer
