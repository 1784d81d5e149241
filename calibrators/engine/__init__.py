"""Kohn-Sham energies from PySCF. This is the only subpackage that imports it, and it runs in worker processes."""

import os
from pathlib import Path

# PySCF reads both on import. Naming a configuration file keeps it from running a `.pyscf_conf.py` that it finds.
os.environ["PYSCF_DISABLE_EVAL"] = "1"
os.environ["PYSCF_CONFIG_FILE"] = str(Path(__file__).with_name("pyscf_settings.py"))
