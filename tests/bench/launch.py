"""Runs one benchmark with NumPy and SciPy on their own best kernels: launch.py NAME [OPTION...]

Some machines pin OPENBLAS_CORETYPE for an old system OpenBLAS. That would slow the newer one inside
NumPy and flatter spdlrr, so it is lifted while NumPy loads, and then put back.
"""

import importlib
import os
import runpy
import sys
from pathlib import Path

names = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
pinned = {name: os.environ.pop(name) for name in names if name in os.environ}
importlib.import_module("scipy.linalg")
os.environ.update(pinned)

del sys.argv[0]
runpy.run_path(str(Path(__file__).with_name(f"{sys.argv[0]}.py")), run_name="__main__")
