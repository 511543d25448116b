"""`python -m arenas` rewrites the files of every arena that has a generate.py."""

from importlib import import_module
from pathlib import Path

for generator in sorted(Path(__file__).parent.glob("*/generate.py")):
    for name, text in import_module(f"arenas.{generator.parent.name}.generate").files().items():
        generator.with_name(name).write_text(text, encoding="utf-8")
