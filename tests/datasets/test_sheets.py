import pytest

from grape_vla.datasets import sheets
from grape_vla.datasets.sheets import Row, read_labels
from grape_vla.errors import GrapeError


def read(text):
    return read_labels(text if isinstance(text, bytes) else text.encode(), "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        'episode,success,group\n3,true,"a, b"\n1234,false,\n',
        "\ufeffEpisode Index;Outcome;Group\r\n3,0;WAHR;a, b\r\n1.234;FALSCH\r\n;;\r\n",
        "sep=;\nepisode;success;group;\n3;VRAI;a, b;\n1 234;FAUX;;\n",
        'Episodes, by "task"\n\nepisode\tsuccess (y/n)\tgroup\n3.0\ty\ta, b\n1,234\t0.0\t\nThe end',
        'episode , success, group\r  003, Yes , "a, b"\r\r1234, failed\r',
        ',episode,notes,success,group\n0,episode_000003,,1,"a, b",\n1,1234,hm,0,,\n2,7,,,,\n',
        'episode,success,group\n3,1,\nepisode,success,group\n1234,0,\n3,yes,"a, b"\nTotal,,\n',
    ],
)
def test_every_way_to_save_it_gives_the_same(text):
    assert [(row.episode, row.changes) for row in read(text)] == [
        (3, {"success": True, "group": "a, b"}),
        (1234, {"success": False}),
    ]


def test_a_file_stands_in_for_a_number_and_lines_are_the_files_own():
    text = 'Title\nepisode,file,success,instruction,task\n0,a.mp4,?,"one\ntwo",\n,day\\b.mp4,N/A,,\'-5\n'
    assert read(text) == [
        Row(3, 0, None, {"success": None, "instruction": "one\ntwo"}),
        Row(5, None, "day/b.mp4", {"success": None, "task": "-5"}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "has no header"),
        ("Title\nepisode;reward\n1;2", "no column named success.*line 2, are 'episode', 'reward'"),
        ("id,success\n1,yes", "no column named episode or file"),
        ("episode,success\n\n1,maybe", "line 3: 'maybe' is not an outcome. Write yes, no"),
        ("episode,success\n1,yes\n2,no\n1,?", "lines 2 and 4: episode 1 is given two values of success"),
        ("episode,success,outcome\n1,yes,no", "line 2: two columns give its success"),
        ("episode,success\n1.5,yes", "'1.5' is not an episode's number"),
        ("episode,success\n-1,yes", "'-1' is not an episode's number"),
        ("episode,success\n2.000,yes", "could be 2 or 2000"),
        ("episode,success\n,yes", "no episode number or file"),
        ("episode,success\n1;yes", "all one cell"),
        ("episode,instruction\n1,pick, place", "line 2: it has 3 cells.*double quotes"),
        ("episode,instruction,group\n1,pick, place,\n2,pick,", "line 2: it has 4 cells"),
        ("episode,instruction,group\n1,pick, place,", "line 2: it has 4 cells"),
        ('episode,instruction\n1,"pick\n2,place', "line 2: it can't be read"),
        ("episode,group\n1,#NAME?", "a formula that failed"),
        ("episode,group\n1,a\x1bb", "control character, U.001B"),
        ("episode,group\n1," + "a" * 2001, "over 2,000 characters"),
        ("episode,group\n1,é".encode("cp1252"), 'Save it as "CSV UTF-8"'),
        ("episode,group\n1,a".encode("utf-16-le"), 'Save it as "CSV UTF-8"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(GrapeError, match=f"^labels.csv.*{cause}"):
        read(text)


def test_too_large_a_file_is_refused():
    with pytest.raises(GrapeError, match="over 32 MB"):
        read(bytes(sheets.MAX_BYTES + 1))
