"""Writing a file for each input file into a folder, so that a run can be killed and go on."""
