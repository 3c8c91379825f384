"""Leaves one command for each file in a compilation database, and lists the files.

The vector code is compiled once for each instruction set, and clang-tidy would check it as often.
"""

import json
import sys
from pathlib import Path

database = Path(sys.argv[1])
commands = {command["file"]: command for command in json.loads(database.read_text())}
database.write_text(json.dumps(list(commands.values())))
print(*commands, sep="\n")
