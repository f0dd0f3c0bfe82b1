import gzip
import io
import stat
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from grape_app.archives import unzip
from grape_vla.datasets import unpacking
from grape_vla.datasets.unpacking import is_archive, unpack
from grape_vla.errors import GrapeError

FILES = [("set/meta/info.json", b"{}"), ("set/Küche 1\u202fPM.mp4", bytes(range(256)) * 8)]
LITTER = [("__MACOSX/set/._meta", b"x"), ("set/.DS_Store", b"x"), ("set/Icon\r", b"")]


def zipped(files, method=zipfile.ZIP_DEFLATED, mode=0):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in files:
            (entry := zipfile.ZipInfo(name)).external_attr = mode << 16
            archive.writestr(entry, data, method)
    return file.getvalue()


def tarred(files, compression="", kind=tarfile.REGTYPE):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, data in files:
            entry = tarfile.TarInfo(name)
            entry.size, entry.type, entry.linkname = len(data), kind, "../out"
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def flipped(data, at):
    (changed := bytearray(data))[at] ^= 1
    return bytes(changed)


@pytest.fixture
def unpacked(tmp_path):
    def unpacked(data):
        (archive := tmp_path / "upload").write_bytes(data)
        try:
            unpack(archive, folder := tmp_path / "folder", "mine")
        finally:
            assert {path.name for path in tmp_path.iterdir()} <= {"upload", "folder"}
        files = filter(lambda path: path.is_file(), folder.rglob("*"))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return unpacked


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_tar_files_unpack(unpacked, compression):
    assert unpacked(tarred([(f"./{name}", data) for name, data in FILES + LITTER], compression)) == dict(
        FILES
    )


@pytest.mark.parametrize("separator", "/\\")
def test_zip_files_unpack(unpacked, separator):
    files = [(name.replace("/", separator), data) for name, data in [("set/", b""), *FILES, *LITTER]]
    assert unpacked(zipped(files)) == dict(FILES)


def test_content_says_what_is_an_archive(tmp_path):
    (tmp_path / "text.zip").write_text("no")
    (tmp_path / "cut").write_bytes(zipped(FILES)[:50])
    assert [is_archive(tmp_path / name) for name in ("cut", "text.zip", "", "absent")] == [True] + [False] * 3


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../out", "a/../../.out", "..\\out", "{}/out", "C:\\out", "\\{}\\out"])
def test_an_entry_that_leaves_the_folder_is_named(unpacked, tmp_path, pack, name):
    name = name.format(tmp_path)
    with pytest.raises(GrapeError) as refusal:
        unpacked(pack([(name, b"x")]))
    assert str(refusal.value).startswith(f"mine has an entry, {name}, that leads out")


PLAIN = tarred([("a", b"x" * 600), ("b", b"y")])
REFUSED = [
    (b"text", "is not a ZIP file"),
    (zipped([("a", b"../out")], mode=stat.S_IFLNK), "a, that is a link"),
    (tarred([("a", b"")], kind=tarfile.SYMTYPE), "a, that is a link"),
    (tarred([("a", b"")], kind=tarfile.LNKTYPE), "a, that is a link"),
    (tarred([("a", b"")], kind=tarfile.CHRTYPE), "or a device"),
    (zipped([("a/b", b""), ("a\\b", b"")]), "a/b, that has the name of another"),
    (tarred([("a", b""), ("a/b/c", b"")]), "the name of another"),
    (tarred([("a/b", b""), ("a", b"")]), "the name of another"),
    (tarred([("a" * 300, b"")]), "too long a name"),
    (tarred([("a/" * 64 + "b", b"")]), "64 folders deep"),
    (tarred([("a\nb", b"")]), r"a\\nb, that has no name"),
    (flipped(zipped([("a", b"x")]), -22 - 47 + 8), "is encrypted"),
    (zipped(FILES, zipfile.ZIP_BZIP2), "isn't compressed with Deflate"),
    (zipped(FILES)[:-30], "damaged or cut off"),
    (flipped(zipped([("a", b"x")], zipfile.ZIP_STORED), 31), "Bad CRC"),
    (PLAIN[:700], "damaged or cut off"),
    (PLAIN[:1536], "stop before its end"),
    (flipped(PLAIN, 1536), "stop before its end"),
    (gzip.compress(PLAIN)[:-4], "damaged or cut off"),
    (flipped(gzip.compress(PLAIN), -6), "CRC check failed"),
    (tarred([("a", bytes(2 << 20))], "gz", tarfile.GNUTYPE_LONGNAME), "a header is too long"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_its_cause(unpacked, data, cause):
    with pytest.raises(GrapeError, match=f"^mine .*{cause}"):
        unpacked(data)


@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(files, "gz")])
def test_limits_refuse_before_a_file_is_written(unpacked, monkeypatch, tmp_path, pack):
    monkeypatch.setattr(unpacking, "SMALL", 1 << 16)
    with pytest.raises(GrapeError, match="over 500 times its size"):
        unpacked(pack([("a", bytes(1 << 20))]))
    monkeypatch.setattr(unpacking.shutil, "disk_usage", lambda _: SimpleNamespace(free=2000))
    with pytest.raises(GrapeError, match="the disk has 0 MB free"):
        unpacked(pack(FILES[1:]))
    monkeypatch.setattr(unpacking, "MAX_ENTRIES", 2)
    with pytest.raises(GrapeError, match="over 2 entries"):
        unpacked(pack(LITTER))
    assert not any((tmp_path / "folder").iterdir())


def test_a_checkpoint_is_unzipped_by_its_own_rules(tmp_path):
    unzip(io.BytesIO(zipped([("mine/policy.json", b"{}"), *LITTER[:2]])), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["policy.json"]
    for data, cause in [
        (b"no", "isn't a ZIP"),
        (zipped([("policy.json", b""), ("../a", b"")]), "plain path"),
    ]:
        with pytest.raises(GrapeError, match=cause):
            unzip(io.BytesIO(data), tmp_path)
