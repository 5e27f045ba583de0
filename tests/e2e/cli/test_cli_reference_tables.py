"""The generated tables of the manual are those of this build."""

import re
import subprocess
import sys

from support import BINARY, ROOT

GENERATED = re.compile(r"(?<=-->\n)\n\|.*?(?=<!-- end -->)", re.DOTALL)


def test_no_page_has_a_stale_table(tmp_path):
    pages = {}
    for name in "api.md", "commands.md":
        pages[name] = (ROOT / "docs" / name).read_text()
        emptied, tables = GENERATED.subn("", pages[name])
        assert tables > 0
        (tmp_path / name).write_text(emptied)

    script = ROOT / "scripts/write_reference.py"
    subprocess.run([sys.executable, script, BINARY, *pages], cwd=tmp_path, check=True)

    for name, text in pages.items():
        assert (tmp_path / name).read_text() == text, f"run scripts/write_reference.py on {name}"
