import json
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinemetric.book.pinned import pinned
from kinemetric.judge.forms import Grades, UnusableError, Verdict, answer_of
from kinemetric.suites.videobench.procedures import DESCRIPTION, SECOND_LOOK
from support import chronomagic
from support.reference import reachable


def grade(text, top=5):
    try:
        verdict = Grades(["video"], top).read(answer_of(text))["video"]
    except UnusableError:
        return None
    return verdict.score if isinstance(verdict, Verdict) else None


def authors(pattern):
    (path,) = reachable(pinned, pattern)
    return json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("text", "top", "score"),
    [
        ("- video: 4, because it is sharp", 5, 4),
        ("Step 1: 720p footage.\n- video: 3, because", 5, 3),
        ("Step 1: 720p ... video: 3", 5, 3),
        ("video: 720p, because it is HD", 5, None),
        ("video: 720", 5, None),
        ("video: 4.5, because", 5, None),
        ("video: 4,5 because", 5, None),
        ("video: 4.5ish", 5, None),
        ("video: 4.0", 5, 4),
        ("4.5", 5, None),
        ("4", 5, 4),
        ("2/3", 3, 2),
        ("video: 2/3, because", 3, 2),
        ("video: 2/3, because", 5, None),
        ("Score: 4 out of 5. It is sharp.", 5, 4),
        ("Score: 4 out of 10", 5, None),
        ("video: 0", 5, None),
        ("video: -2", 5, None),
        ("video: 4", 3, None),
        ("video: 3-4, because", 5, None),
        ("video: 3 or 4", 5, None),
        ("video: 3 people walk by", 5, None),
        ("video: 4:3 aspect", 5, None),
        ("video: 4 - it is sharp", 5, 4),
        ("video: 4, 5", 5, None),
        ("People in the video: 3.", 5, None),
        ("1. Clarity is low", 5, None),
        ("Clarity: 4, because it is sharp", 5, None),
        ("Clarity score: 4\nNoise score: 2", 5, None),
        ("Clarity score: 4", 5, None),
        ("Clarity score: 4\nNoise score: 2\nOverall score: 3", 5, 3),
        ("Example video: 2, because\nThe video: 4, because", 5, 4),
        ("video: 2, because\nvideo: 4, because", 5, None),
        ("[Evaluation Result]:\n(gen3: 2, Because it is blurred)", 3, 2),
        ("[Evaluation Result]:\ngen3: poor, because it is blurred", 3, None),
        ("[updated description]: score: 1\n**[Evaluation Result]:** 3, because", 3, 3),
        ('Fine.\n"Score":{4}\n', 5, 4),
        ("Fine.\n**Score**: 4", 5, 4),
        ("<think>video: 1, because</think>\nvideo: 5, because", 5, 5),
        ("video: 1, because</think>video: 5, because", 5, 5),
        ("<think>video: 1, because", 5, None),
        ("<think>video: 1, because</think>", 5, None),
        ('```json\n{"Reason": "video: 1", "Score": "3"}\n```', 5, 3),
        ('Here it is: {"reason": "sharp", "score": 3}', 5, 3),
        ('{"reason": "video: 1, because", "score": 4.5}', 5, None),
        ('{"reason": "video: 1, because", "score": true}', 5, None),
        ('{"reason": "video: 1, because"}', 5, None),
        ("**Video:**\n1. Sharp\n2. No noise\n\n**Score:** 4", 5, 4),
        ("**Video:** 5-frame sequence\n**Final score:** 3", 5, 3),
        ("Video: 2-second clip.\nScore: 4", 5, 4),
        ("3-dimensional render. I can't rate it", 5, None),
        ("- video: 3 (or 4), because", 5, None),
        ("- video: 3, or 4", 5, None),
        ("- video: 3 -> 4", 5, None),
        ("- video: 4 (out of 10), because", 5, None),
        ("- video: 4 (out of 5), because", 5, 4),
        ("- video: 4 (good), because", 5, 4),
        ("- video: 3, because blur.\nOn reflection, final score: 4", 5, None),
        ("1. Sharpness\n   Score: 3\n\nOverall, I give it 4.", 5, None),
        ("[THINK]video: 2, because[/THINK]Score: 4", 5, 4),
        ("<thought>video: 2, because", 5, None),
        ("I would rate this video a 4 out of 5.", 5, 4),
        ("I would give it a 5, but it is blurred.", 5, None),
        ("I cannot give it a 5.", 5, None),
        ("The score is 4.", 5, 4),
        ("Imaging Quality: 4, because sharp", 5, 4),
        ("- video: <4>, because", 5, 4),
        ("- video: 4, 720p sharp", 5, 4),
        ("<answer>4</answer>", 5, 4),
        ("Score:\n4", 5, 4),
        (" 5.", 5, 5),
        ("-2", 5, None),
        ("I'm sorry, I can't help with that.", 5, None),
    ],
)
def test_a_reply_gives_its_score_or_none(text, top, score):
    assert grade(text, top) == score


def test_scores_are_paired_by_label_and_one_bad_line_costs_one_video():
    text = "- C: 2, because, unlike A: 1, it shakes because of 3 cuts\n- A: 5, because\n- B: 4.5"
    found = Grades("ABCD", 5).read(text)
    assert found["A"].score == 5
    assert found["C"] == Verdict(2, "unlike A: 1, it shakes because of 3 cuts")
    assert all(isinstance(found[label], UnusableError) for label in "BD")


@pytest.mark.parametrize(
    "text",
    [
        "**Video A:**\n1. Stable\n**Video B:**\n1. Flicker\n\nScores: A: 4, B: 2",
        "Video A:\n1. Stable\nVideo B:\n1. Flicker\n- A: 4, because\n- B: 2, because",
        "### Video A\nScore: 4\n### Video B\nScore: 2",
        'Here it is:\n{"B": {"score": 2}, "Video A": {"score": 4}}',
    ],
)
def test_a_groups_reply_is_read_in_each_usual_layout(text):
    assert [verdict.score for verdict in Grades("AB", 5).read(text).values()] == [4, 2]


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("I'm sorry, I can't assist with that.", True),
        ("I'm sorry, but I can't help with that.", True),
        ("I'm not able to view images.", True),
        ("As a text-only AI, I cannot see images.", True),
        ('{"caption": "", "description": "I can not help with that."}', True),
        ("I cannot find any discrepancies, so I have no questions.", False),
        ("I cannot see any flicker.", False),
        ("I can't see the video. Is the car red?", False),
        ("I'm unable to view or evaluate videos directly. However, the frames show a car.", False),
    ],
)
def test_a_passage_that_only_declines_is_a_failure(text, refused):
    with pytest.raises(UnusableError, match="refused") if refused else nullcontext():
        assert DESCRIPTION.read(text)["description"] == text


@given(st.lists(st.sampled_from([*'0123456789:/., -\n*{}"', "video", "Score", "because"])))
def test_no_text_gives_a_score_that_it_does_not_hold(pieces):
    score = grade(text := "".join(pieces), 3)
    assert score is None or (score in (1, 2, 3) and str(score) in text)


def test_passages_are_read_by_header():
    text = "**[Descriptions]:** a red car\n\n[Answers]: yes"
    assert SECOND_LOOK.read(text) == {"description": "a red car", "answers": "yes"}
    assert DESCRIPTION.read("A car.")["description"] == "A car."
    assert DESCRIPTION.read("I'm unable to say who. [Video Description]: A man.")["description"]


def test_the_authors_temporal_replies_give_their_recorded_scores():
    replies = authors("GPT4o_eval_results/temporal_consistency/*")
    groups = authors("Human_anno/final/temporal_consistency.json")
    assert len(replies) == 234
    for number, text in replies.items():
        recorded = groups[int(number)]["multiagent_score"]
        found = Grades(list(recorded), 5).read(text)
        assert {name: verdict.score for name, verdict in found.items()} == recorded


def test_the_authors_imaging_replies_all_give_a_score_though_three_apologise():
    groups = authors("GPT4o_eval_results/imaging_quality/*").values()
    texts = [text for group in groups for text in group.values()]
    # No scores were recorded for this partial run, but each reply has one such phrase.
    stated = [int(text.split("video: ")[1][0]) for text in texts]
    assert [grade(text) for text in texts] == stated
    assert (len(texts), sum(text.startswith("I'm unable") for text in texts)) == (637, 3)


@pytest.mark.parametrize("part", "123")
def test_chronomagics_example_replies_give_its_parsed_files(part):
    results = chronomagic.examples() / "results"
    raw = results / f"GPT4o-MTScores_temp/scores_temp/modelname1_{part}_metamorphic.json"
    parsed = json.loads((results / f"all/modelname1_{part}_GPT4o-MTScore.json").read_text())
    found = {
        k: Grades(["video"], 5).read(v)["video"] for k, v in json.loads(raw.read_text()).items()
    }
    assert found == {
        name: Verdict(int(entry["Score"]), entry["Brief Reasoning Statement"])
        for name, entry in parsed["Formatted Data"].items()
    }
