"""Carries out an order for each line of stdin, and answers with an empty line."""

import json
import sys

import deskhand

desktop: deskhand.Desktop
with deskhand.Client() as client:
    for line in sys.stdin:
        match json.loads(line):
            case ["open", desktop_id]:
                desktop = client.attach(desktop_id) if desktop_id else client.create_desktop()
            case ["act", arguments]:
                desktop.act(**arguments).check()
            case ["put", path, size]:
                desktop.put_file(path, bytes(size))
            case ["get", path, size]:
                if len(desktop.get_file(path)) != size:
                    sys.exit(f"{path} did not come whole")
            case ["end"]:
                desktop.delete()
        print(flush=True)
