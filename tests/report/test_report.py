import kinemetric
from support.browser import offline_page
from support.videos import carphone, panning

FLICKER = "vbench.temporal_flickering"
HOSTILE = "<img src=x onerror=alert(1)> [/bold] & 50%_$"


def test_the_report_shows_where_a_video_goes_wrong_with_the_network_off(tmp_path):
    flash = carphone()[:40].copy()
    flash[23:] = 255 - flash[23:]
    videos = {HOSTILE: [carphone()[:40], flash], "other": [panning(40), panning(1), flash[..., :2]]}
    result = kinemetric.score(videos, [FLICKER, "vde.motion~dis"], out=tmp_path)
    with offline_page() as (page, problems):
        page.goto((tmp_path / "report.html").as_uri())
        assert HOSTILE in page.locator("thead").first.inner_text()
        row = result.summary.iloc[0]
        wanted = [f"{100 * row[key]:.2f}" for key in ("value", "ci_low", "ci_high")]
        assert page.locator("tbody td").first.inner_text() == "{}\n[{}, {}]".format(*wanted)
        section = page.locator("section").first
        assert section.locator(".plot polyline").count() == 2
        worst = section.locator(".exhibit").first
        assert worst.locator("figcaption").all_inner_texts() == ["frame 22", "frame 23"]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert set(widths) == {64, 176}
        listed = page.locator("#problems + div").inner_text()
        assert "needs 2 frames and has 1" in listed
        assert "its shape is (40, 144, 176, 2)" in listed
    assert not problems


def test_names_stay_text_in_the_terminal_a_notebook_and_latex():
    result = kinemetric.score({"[/b] <i>5%_$": panning(4), "still": panning(4, speed=0)}, FLICKER)
    assert "[/b] <i>5%_$" in repr(result)
    assert "&lt;i&gt;" in result._repr_html_()
    latex = result.to_latex()
    assert r"{[/b] \textless{}i\textgreater{}5\%\_\$} & " in latex
    assert r"{still} & \textbf{100.00} \\" in latex


def test_a_prompt_and_a_judges_reason_are_shown_as_text(server, tmp_path):
    prompt = "a <script>alert(1)</script> cat"
    metrics = [FLICKER, "videobench.color_consistency"]
    video = kinemetric.Edit(carphone()[:16], prompt=prompt)
    kinemetric.score(video, metrics, networks="portable", fps=8, out=tmp_path)
    with offline_page() as (page, problems):
        page.goto((tmp_path / "report.html").as_uri())
        assert prompt in page.locator(".exhibit").inner_text()
        page.locator("summary").last.click()
        video, _, reason = page.locator(".reasons td").all_inner_texts()[1:]
        assert (prompt in video, reason.endswith("<script>")) == (True, True)
        assert not page.locator("script").count()
    assert not problems
