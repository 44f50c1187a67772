#!/usr/bin/env python3
"""Write a file as a C string named after it: schema.sql becomes `schema_sql`."""

import re
import sys
from pathlib import Path

source, target = map(Path, sys.argv[1:])
name = re.sub(r"\W", "_", source.name)
characters = ",".join(f"'\\x{byte:x}'" for byte in source.read_bytes())
target.write_text(f"const char {name}[] = {{{characters}, 0}};\n")
