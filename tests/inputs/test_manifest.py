import pytest

from kinemetric.errors import SetupError
from kinemetric.inputs.manifest import read_manifest

WANTED = [("a/1.mp4", "7", 'a "cat", asleep'), ("2.mp4", "", "café")]
JSON_ROWS = [
    '{"video": "a/1.mp4", "model": 7, "prompt": "a \\"cat\\", asleep"}',
    '{"Video": "2.mp4", "model": null, "prompt": "café", "extra": [1]}',
]
SAVED = {
    "clean.csv": 'video,model,prompt\na/1.mp4,7,"a ""cat"", asleep"\n2.mp4,,café\n',
    "excel.CSV": "\ufeffsep=;\r\nMy videos;;\r\n;;\r\nVideo;MODEL; Prompt \r\n"
    'a\\1.mp4;7;"a ""cat"", asleep"\r\n;;\r\n2.mp4;;café',
    "tabs.tsv": 'prompt\tvideo\tmodel\na "cat", asleep\ta/1.mp4\t7\n\ncafé\t2.mp4\n',
    "list.json": f"\ufeff[{', '.join(JSON_ROWS)}]",
    "lines.jsonl": "\r\n\r\n".join(JSON_ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    entries = read_manifest(tmp_path / name)
    assert [(entry.video, entry.model, entry.prompt) for entry in entries] == WANTED
    assert entries[0].path == tmp_path / "a/1.mp4"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"file,prompt\na.mp4,cat\n", "column named video"),
        ("a.csv", b"video,prompt\na.mp4,a cat, asleep\n", "line 2 has more cells"),
        ("a.csv", b"video,prompt\n,cat\n", "line 2 names no video"),
        ("a.csv", b"video,prompt,Prompt\na.mp4,cat,dog\n", "two fields named prompt"),
        ("a.csv", b'video,prompt\na.mp4,"cat\nb.mp4,dog\n', "end of data"),
        ("a.csv", b"video,prompt\na.mp4,caf\xe9\n", "UTF-8"),
        ("a.csv", b"video\n", "no videos"),
        ("a.json", b'{"video": "a.mp4"}', "list of objects"),
        ("a.json", b"[" * 100_000, "recursion"),
        ("a.jsonl", b'{"video": "a.mp4"}\n{video}', "line 2 is not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unclear_manifest_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SetupError, match=f"{name}.*{cause}"):
        read_manifest(tmp_path / name)
