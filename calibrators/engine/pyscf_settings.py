"""PySCF's configuration file, in place of the user's."""

scf_hf_SCF_mute_chkfile = True
