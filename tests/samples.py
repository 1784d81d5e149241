"""A small dataset as files, to be varied by tests."""

import io
import zipfile

WATER = "3\n0 1\nO 0 0 0.1193\nH 0 0.7632 -0.4770\nH 0 -0.7632 -0.4770\n"
FILES = {
    "reactions.csv": "name,reaction,reference\nwater,H2O -> 2 H + O,232.6\nacidity,H2O -> OH- + H+,398.3\n",
    "H2O.xyz": WATER,
    "OH-.xyz": "2\ncharge=-1 multiplicity=1\nO 0 0 0\nH 0 0 0.97\n",
}


def write(folder, changes=None):
    """The sample with `changes`, where None leaves a file out."""
    for name, content in (FILES | (changes or {})).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()
