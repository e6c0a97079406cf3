"""Through the real SDK, over HTTP."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kinemetric
from kinemetric import Edit, Judge, SetupError
from kinemetric.judge import store
from support.disk import room_for
from support.judge import DROP, KEY, by_schema, completion, error, graded, serving
from support.videos import write_video

IMAGING, COLOUR = "videobench.imaging_quality", "videobench.color_consistency"


def clips(count):
    return [Edit(graded(1 + n % 3, n), prompt=f"a red car {n}") for n in range(count)]


def run(metric=IMAGING, count=1, out=None, **judge):
    judge = Judge(rubric="portable", **judge)
    return kinemetric.score(clips(count), metric, fps=8, judge=judge, out=out)


@pytest.mark.parametrize(
    ("script", "outcome", "requests"),
    [
        ([error(500), error(503)], 1, 3),
        ([DROP], 1, 2),
        ([error(500)] * 3, "answered 500", 3),
        ([completion(None, refusal="No.")], "refused", 1),
        (["I'm sorry, I can't assist with that."], "refused", 1),
        ([completion(None)], "empty", 1),
        ([(200, None)], "no completion", 1),
        ([(200, {"choices": []})], "no completion", 1),
        ([completion("video: 4, because it", "length")], "cut off", 1),
        ([completion("video: 4", "content_filter")], "content filter", 1),
        (["- video: 4.5, because"], "4.5 is not a whole number", 1),
        (["- video: 2/3, because"], "2/3 is not a whole number from 1 to 5", 1),
        (["Step 1: 720p\n- video: 3, because \0 \ud800"], 3, 1),
        (["<think>video: 2, because</think>video: 4, because"], 4, 1),
        (["<think>video: 2, because"], "reasoning and no answer", 1),
        ([error(400, "At most 1 image(s) may be provided")], "At most 1 image", 1),
        ([error(400, "'response_format' is not supported"), "video: 2"], 2, 2),
        ([(422, {"detail": "Unexpected fields: {'response_format'}"}), "video: 2"], 2, 2),
        ([(422, {"detail": "Too long"})], "Too long", 1),
        ([completion("", "error")], "no completion", 1),
        ([completion([{"type": "thinking"}, {"type": "text", "text": "video: 2"}])], 2, 1),
        ([error(400, "'temperature' does not support 0")], 1, 2),
    ],
)
def test_each_reply_ends_in_its_score_or_a_counted_failure(
    server, tmp_path, script, outcome, requests
):
    server.script = list(script)
    run(retries=2, out=tmp_path / "out")
    result = kinemetric.load(tmp_path / "out")
    (row,), (summary,) = result.scores.itertuples(), result.summary.itertuples()
    if isinstance(outcome, int):
        assert (row.status, row.value, summary.n) == ("ok", outcome, 1)
    else:
        assert (row.status, summary.n, summary.n_missing) == ("failed", 0, 1)
        assert outcome in row.reason
    assert server.received == requests


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_says(server):
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        early = arrivals[-1] - arrivals[0] < 1
        return (429, {}, {"Retry-After": "1"}) if early else by_schema(request)

    server.answer = answer
    assert not run().failed
    assert len(arrivals) == 2


def test_too_many_images_are_refused_before_they_are_sent(server):
    assert "5 images" in run(max_images=4).scores["reason"][0]
    assert not server.received


def test_a_reply_is_paid_for_once_whatever_it_said(server, command):
    server.script = [completion(None, refusal="No.")]
    first = run(COLOUR, 4, concurrency=1)
    assert server.received == 16
    assert first.run["judge"]["gpt-4o-mini"]["prompt_tokens"] == 600
    assert command("cache", "clear")[0] == 0
    second = run(COLOUR, 4)
    assert second.scores.equals(first.scores)
    assert second.judgements.equals(first.judgements)
    assert (server.received, second.run["judge"]["gpt-4o-mini"]["stored"]) == (16, 6)
    assert not run(COLOUR, 4, ask_again=True).failed
    assert server.received == 21
    assert sum("No." in p.read_text() for p in store.replies_folder().rglob("*.json")) == 1


def test_another_model_or_server_is_asked_everything_again(server):
    run(COLOUR, 2)
    other = run(COLOUR, 2, model="org/other")
    assert {each.body["model"] for each in server.requests[10:]} == {"org/other"}
    assert server.received == 20
    assert "judge:org/other|questioner:org/other" in other.summary["signature"][0]
    assert all(
        "~other" in text
        for text in (repr(other), other.to_latex().replace(r"\textasciitilde{}", "~"))
    )
    with serving() as second:
        run(COLOUR, 2, questioner_base_url=second.url)
    assert [len(each.images) for each in second.requests] == [0] * 4


def test_two_runs_at_once_and_twin_videos_share_each_call(server):
    server.latency = 0.02
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: run(COLOUR, 3), range(2)))
    assert not any(result.failed for result in results)
    assert server.received == 15


def test_calls_overlap_up_to_the_bound(server):
    """After the first, no request is answered until four are out together."""
    meeting = threading.Barrier(4, timeout=20)

    def answer(request):
        if len(server.requests) > 1:
            meeting.wait()
        return by_schema(request)

    server.answer = answer
    assert not run(count=9, concurrency=4, retries=0).failed
    assert server.most_busy == 4


def test_a_cap_buys_whole_scores_and_the_rest_is_resumed(server):
    capped = run(COLOUR, 6, max_calls=7)
    assert (server.received, capped.summary["n"][0]) == (7, 1)
    assert "cap of 7" in capped.scores["reason"].max()
    assert not run(COLOUR, 6).failed
    assert server.received == 30


def test_an_estimate_needs_no_key_and_counts_what_a_run_then_takes(server, monkeypatch):
    videos = {"a": clips(3), "b": [Edit(graded(2, 9), prompt="a red car 0")]}
    settings = {"fps": 8, "networks": "portable"}
    with monkeypatch.context() as keyless:
        keyless.delenv("OPENAI_API_KEY")
        estimate = kinemetric.estimate(videos, "videobench", **settings).sum()
    assert not server.received
    assert not store.replies_folder().exists()
    kinemetric.score(videos, "videobench", **settings)
    assert estimate["calls"] == server.received == 4 * 2 + 3 * 2 + 4 * 25
    assert estimate["images"] == sum(len(each.images) for each in server.requests)
    assert kinemetric.estimate(videos, "videobench", **settings)["calls"].sum() == 0


def test_a_wrong_key_or_model_stops_the_run_after_one_request(server):
    with pytest.raises(SetupError, match="rejected the key") as stop:
        run(COLOUR, 20, key="sk-wrong-0123456789")
    assert "sk-wrong" not in str(stop.getrepr(style="native")).replace('key="sk-wrong', "")
    server.script = [
        error(404, "Retired"),
        error(400, "Invalid model"),
        error(400, "API key not valid"),
    ]
    for cause in ("Retired", "Invalid model", "rejected the key"):
        with pytest.raises(SetupError, match=cause):
            run(COLOUR, 20)
    assert server.received == 4


def test_failures_do_not_replace_stored_scores_unasked(server, tmp_path):
    run(out=tmp_path)
    with pytest.raises(SetupError, match="would drop"):
        run(out=tmp_path, base_url="http://judge.invalid", max_calls=0)
    assert not kinemetric.load(tmp_path).failed


def test_a_spent_quota_keeps_the_scores_so_far_and_ends_the_asking(server):
    server.script = ["video: 3"] * 2
    server.answer = lambda request: error(429, "No credit", "insufficient_quota")
    result = run(count=30, concurrency=1, retries=0)
    assert (result.summary["n"][0], server.received) == (2, 22)


def test_a_key_that_the_server_repeats_is_written_nowhere(server, tmp_path, caplog):
    caplog.set_level("DEBUG")
    server.script = [
        error(400, f"bad request from {KEY[:12]}...{KEY[-4:]}"),
        f"video: 3, because {KEY}",
    ]
    result = run(count=3, out=tmp_path / "out", key=KEY, concurrency=1)
    assert result.summary["n"][0] == 2
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY[:12].encode() in content for content in files)
    assert KEY not in caplog.text + repr(result) + repr(Judge(key=KEY))


def test_a_key_in_the_environment_sends_no_video_unasked(server, tiny):
    result = kinemetric.score(clips(1), "chronomagic", networks="portable", reference=clips(2))
    assert (len(result.summary), server.received) == (5, 0)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_run_killed_mid_chain_repeats_no_finished_call(server, tmp_path, how):
    write_video(tmp_path / "a/0.mp4", graded(2))
    (tmp_path / "m.csv").write_text("video,prompt\na/0.mp4,a red car")
    settings = ["--manifest", tmp_path / "m.csv", "-m", COLOUR, "--rubric", "portable"]

    def answer(request):
        if len(server.requests) == 3:
            process.send_signal(how)
            time.sleep(0.3)
        return by_schema(request)

    server.answer = answer
    process = subprocess.Popen(
        [sys.executable, "-m", "kinemetric", "score", *settings],
        # A shell's background job ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.wait() != 0
    assert server.received == 3
    result = kinemetric.score(None, COLOUR, manifest=tmp_path / "m.csv", networks="portable")
    assert result.scores["value"][0] == 2
    # An interrupt waits for the call that is out. A kill cannot.
    assert server.received == (6 if how == signal.SIGKILL else 5)


def test_replies_stored_in_format_1_are_found_and_a_damaged_one_is_not_paid_again(monkeypatch):
    """The fixture is never made anew: a change that misses it makes users pay twice."""
    shutil.copytree(Path(__file__).with_name("format_1"), store.replies_folder())
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    settings = {"base_url": "http://judge.invalid/v1", "max_calls": 0}
    assert run(COLOUR, **settings).scores["value"][0] == 1
    for path in store.replies_folder().rglob("*.json"):
        path.write_text(json.dumps({}))
    assert "damaged" in run(COLOUR, **settings).scores["reason"][0]


def test_no_call_is_made_whose_reply_the_disk_could_not_hold(server):
    with contextlib.ExitStack() as disk:

        def answer(request):
            disk.enter_context(room_for(50_000))
            return by_schema(request)

        server.answer = answer
        assert "could not be kept" in run(COLOUR).scores["reason"][0]
    server.answer = by_schema
    assert server.received == 1
    assert not run(COLOUR).failed
    assert server.received == 5


def test_a_paid_reply_that_cannot_be_stored_is_used_and_is_the_last(server, monkeypatch, caplog):
    def full(self, replies):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(store.Entry, "write", full)
    assert not run().failed
    assert "a rerun pays for it again" in caplog.text
    assert run(COLOUR).failed
    assert server.received == 2
