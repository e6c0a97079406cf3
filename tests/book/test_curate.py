import pandas as pd

from kinemetric.book.curate import CurateChapter, beside_paper


def test_a_stand_ins_shares_never_stand_beside_the_papers(clone):
    chapter = CurateChapter(networks="portable", measure="nothing", out="elsewhere")
    dataset, label = chapter.dataset()
    assert label.endswith("stored result of the laptop profile")
    table = beside_paper(chapter, dataset).set_index(["quantity", "bin"]).sort_index()
    assert table.loc["aesthetics", "quoted, %"].sum() == 100
    assert table.loc["aesthetics", "measured, %"].isna().all()
    assert table.loc["aesthetics~clip_b32", "quoted, %"].isna().all()
    seconds = pd.read_csv("data/results/laptop/curate/manifest.csv")["seconds"]
    assert table["difference"]["duration", "0-15 s"] == 100 * (seconds <= 15).mean() - 53.3
