"""Checks every notebook that `make ipynb` wrote against its page, and runs its cells in Jupyter.

Run it from the repository's root. The cells run in a temporary folder, with no GPU.
"""

import os
import re
import tempfile
from pathlib import Path

import nbclient
import nbformat

COMMANDS = re.compile(r"^```sh\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
MAGIC = "%%sh --no-raise-error\n"


def check_cells(page, cells):
    """After the set-up there is a cell for each block of commands, and one for the text between."""
    expected = []
    for index, part in enumerate(COMMANDS.split(page)):
        text = re.sub(r"^<!-- refresh .*\n", "", part, flags=re.MULTILINE).strip()
        if index % 2:
            expected.append(("code", MAGIC + part))
        elif text:
            expected.append(("markdown", re.sub(r"(\]\(\d+-[a-z-]+)\.md", r"\1.ipynb", text)))
    for cell, wanted in zip(cells[1:], expected, strict=True):
        assert (cell.cell_type, cell.source.strip()) == wanted, cell.source
        assert cell.source.count("<details>") == cell.source.count("</details>"), cell.source


def check_output(page, cell, folder):
    """Many commands are meant to fail, so this looks at what they conclude."""
    command = cell.source.splitlines()[-1]
    printed = "".join(output.text for output in cell.outputs)
    if command.startswith("wrongrows learn "):
        is_right = f"Exercise: {command.split()[2]}" in printed
    elif re.match(r"wrongrows try \S+ my_", command):
        is_right = "The attempt FAILED" in printed  # nobody has edited the file
    elif command.startswith("cp "):
        is_right = not printed
    elif command.startswith("wrongrows bundle "):
        is_right = Path(folder, command.split()[-1], "report.md").exists()
    else:
        shown = re.search(rf"^\$ {re.escape(command)}\n(.*?)^(```|\[exit)", page, re.M | re.S)
        lines = [line for line in shown[1].splitlines() if line and "build/" not in line]
        is_right = lines[-1] in printed
    assert is_right, f"{cell.source}\n{printed}"


os.environ["CUDA_VISIBLE_DEVICES"] = ""
pages = sorted(Path("notebooks-as-text").glob("[0-9]*.md"))
assert pages, "run this from the repository's root"
for path in pages:
    page = path.read_text()
    notebook = nbformat.read(path.with_suffix(".ipynb"), 4)
    check_cells(page, notebook.cells)
    with tempfile.TemporaryDirectory() as folder:
        for name in "build", "notebooks-as-text":
            Path(folder, name).symlink_to(Path(name).resolve())
        nbclient.execute(notebook, cwd=folder)
        commands = [cell for cell in notebook.cells[1:] if cell.cell_type == "code"]
        for cell in commands:
            check_output(page, cell, folder)
    print(f"{path.stem}: {len(commands)} cells ran", flush=True)
