import functools
import hashlib
import http.server
import socket
import threading
import zipfile
from dataclasses import replace

import pytest

from kinemetric import remote
from kinemetric.errors import UnavailableError
from kinemetric.networks import weights
from kinemetric.remote import RemoteFile
from kinemetric.storage import cache_root

CONTENT = b"weights"
FILE = RemoteFile(
    "github", "owner/repo", "abc", "dir/a.pth", hashlib.sha256(CONTENT).hexdigest(), 7
)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a loopback server gives in place of GitHub."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("KINEMETRIC_MIRROR", raising=False)
        monkeypatch.setattr(RemoteFile, "url", f"http://127.0.0.1:{server.server_port}/served")
        yield tmp_path / "served"
        server.shutdown()


def test_a_file_is_downloaded_once(served):
    served.write_bytes(CONTENT)
    assert FILE.fetch().read_bytes() == CONTENT
    served.unlink()
    assert FILE.fetch().read_bytes() == CONTENT


def test_a_wrong_download_is_not_kept(served):
    served.write_bytes(b"weig")
    with pytest.raises(UnavailableError, match="SHA256"):
        FILE.fetch()
    assert FILE.find() is None


@pytest.mark.parametrize("file", [FILE, replace(FILE, sha256="")], ids=["pinned", "not pinned"])
def test_a_download_that_breaks_off_is_not_kept_and_the_next_one_is(served, file):
    def overstate(self, name, value, send=http.server.BaseHTTPRequestHandler.send_header):
        send(self, name, "100" if name == "Content-Length" else value)

    served.write_bytes(CONTENT)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(http.server.SimpleHTTPRequestHandler, "send_header", overstate)
        with pytest.raises(UnavailableError, match="IncompleteRead"):
            file.fetch()
    assert not list(file.destination.parent.iterdir())
    assert file.fetch().read_bytes() == CONTENT


def test_without_a_network_the_error_says_so(served, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(RemoteFile, "url", f"http://127.0.0.1:{deaf.getsockname()[1]}/a")
        with pytest.raises(UnavailableError, match=r"ConnectionError.*Download http"):
            FILE.fetch()


@pytest.mark.parametrize("damage", [b"", b"\xff" * 129, b"0" * 64 + b" " + b"1" * 64])
def test_a_damaged_record_of_a_checksum_does_not_condemn_the_file(served, damage):
    served.write_bytes(CONTENT)
    FILE.fetch()
    (stamp,) = (cache_root() / "verified").iterdir()
    stamp.write_bytes(damage)
    remote._stamped.cache_clear()
    assert FILE.fetch().read_bytes() == CONTENT


def test_the_error_names_the_file_its_source_and_its_place(served):
    with pytest.raises(UnavailableError) as error:
        FILE.fetch()
    assert all(part in str(error.value) for part in (FILE.path, FILE.url, str(FILE.destination)))


def test_the_mirror_replaces_the_network_and_is_verified(served, tmp_path, monkeypatch):
    served.write_bytes(CONTENT)
    monkeypatch.setenv("KINEMETRIC_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(UnavailableError, match="KINEMETRIC_MIRROR"):
        FILE.fetch()
    copy = tmp_path / "mirror/repo/dir/a.pth"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(CONTENT)
    assert FILE.fetch() == copy
    copy.write_bytes(b"other weights")
    with pytest.raises(UnavailableError, match="SHA-256"):
        FILE.fetch()


def test_an_archive_is_downloaded_once_for_all_its_files(served, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("VBENCH_CACHE_DIR", raising=False)
    first, second = weights.DREAMSIM_LORA.file, weights.DREAMSIM_CLIP.file
    with pytest.raises(UnavailableError, match="and unpack its ensemble_lora/adapter_model"):
        first.fetch()
    with zipfile.ZipFile(served, "w") as archive:
        for path in (*first.siblings, "models/raft-things.pth"):
            archive.writestr(path, path)
    assert replace(weights.RAFT.file, sha256="").fetch().read_text() == "models/raft-things.pth"
    assert first.fetch().read_text() == first.path
    served.unlink()
    assert second.fetch().read_text() == second.path
