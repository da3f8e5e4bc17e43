import pytest

from minigrad.lab.scripts import in_order


def test_a_script_comes_after_those_that_it_mentions_and_brings_its_sheet(tmp_path):
    (tmp_path / "a.js").write_text("minigradTop.go(minigradBase, minigradFromElsewhere);")
    (tmp_path / "top.js").write_text("globalThis.minigradTop = minigradBase;")
    (tmp_path / "z.js").write_text("// A comment\nglobalThis.minigradBase = {};")
    (tmp_path / "z.css").touch()
    (tmp_path / "unused.js").write_text("globalThis.minigradUnused = {};")
    assert in_order("a.js", "top.js", folder=tmp_path) == ["z.js", "z.css", "top.js", "a.js"]

    (tmp_path / "z.js").write_text("globalThis.minigradBase = minigradTop;")
    with pytest.raises(ValueError, match=r"need each other: a.js → top.js → z.js → top.js"):
        in_order("a.js", folder=tmp_path)
