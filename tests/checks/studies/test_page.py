import re
import runpy

from support import ROOT


def test_the_examples_on_the_page_run(tmp_path, capsys):
    page = (ROOT / "docs" / "studies.md").read_text("utf-8")
    (tmp_path / "page.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), "utf-8")
    runpy.run_path(str(tmp_path / "page.py"), run_name="__main__")
    assert capsys.readouterr().out.count("PASSED") == 6
