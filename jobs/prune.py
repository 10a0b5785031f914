"""spark-submit jobs/prune.py LAKE: `persuasion prune`, with the cluster's access to the lake."""

import sys

from persuasion_core.cli.main import main

if __name__ == "__main__":
    main(["prune", *sys.argv[1:]])
