"""Run the chapters, all or those named, and store them here without images.

`make notebooks` calls this. Read the difference before you commit: nbval holds
the code to it.
"""

import sys
from pathlib import Path

import nbformat

from demur.publishing.chapters import FIGURE, has_code, read_chapter
from demur.publishing.running import Job, run_jobs

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    sources = {
        path.stem: path for path in (HERE.parents[1] / "book").glob("*.md")
    }
    chapters = {
        name: read_chapter(sources[name]) for name in sys.argv[1:] or sources
    }
    jobs = [
        Job(name, chapter)
        for name, chapter in chapters.items()
        if has_code(chapter)
    ]
    for name, notebook in run_jobs(
        jobs, HERE, {"DEMUR_OFFLINE": "1"}, finished=print
    ).items():
        for cell in notebook.cells:
            for output in cell.get("outputs", []):
                if "text/html" in output.get("data", {}):
                    output.data["text/html"] = FIGURE.sub(
                        "", output.data["text/html"]
                    )
        nbformat.write(notebook, HERE / f"{name}.ipynb")
