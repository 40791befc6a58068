"""`python -m benchmarks [PART...]`. A part is a module here whose `main()` says if its targets were met."""

import sys
from importlib import import_module
from pathlib import Path

PARTS = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef main(" in path.read_text())

wanted = sys.argv[1:] or PARTS
if unknown := set(wanted) - set(PARTS):
    sys.exit(f"No part is called {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
missed = []
for part in wanted:
    print(f"\n## {part}\n", flush=True)
    if not import_module(f"benchmarks.{part}").main():
        missed.append(part)
sys.exit(f"\nTargets missed in: {', '.join(missed)}" if missed else 0)
