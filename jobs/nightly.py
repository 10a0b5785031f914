"""spark-submit jobs/nightly.py INPUT... --lake DIR: the same arguments as `persuasion run`."""

import sys

from persuasion_core.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
