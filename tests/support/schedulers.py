"""Stand-ins for systemctl(1) and crontab(1). Each fails when its verb is $FAILING."""

CRONTAB = """#!/bin/sh
if [ -n "$FAILING" ] && [ "$FAILING" = "$1" ]; then echo "you are not allowed" >&2; exit 1; fi
case $1 in
-l) if [ -e "$TABLE" ]; then cat "$TABLE"; else echo "no crontab for you" >&2; exit 1; fi ;;
-) cat >"$TABLE" ;;
*) exit 9 ;;
esac
"""

SYSTEMCTL = """#!/bin/sh
if [ "$FAILING" = "$2" ]; then echo "refused" >&2; exit 1; fi
[ "$2" = show-environment ] || echo "$*" >>"$0.calls"
"""


class Schedulers:
    """Puts both first in the sandbox's $PATH."""

    def __init__(self, box):
        self.home, self.folder = box.home, box.folder / "schedulers"
        self.table = self.folder / "table"
        self.folder.mkdir()
        for name, script in {"crontab": CRONTAB, "systemctl": SYSTEMCTL}.items():
            (self.folder / name).write_text(script)
            (self.folder / name).chmod(0o700)
        (self.folder / "systemctl.calls").touch()
        box.env.update(PATH=f"{self.folder}:{box.env['PATH']}", TABLE=str(self.table))

    def calls(self):
        return (self.folder / "systemctl.calls").read_text().splitlines()

    def units(self):
        return list(self.home.glob(".config/systemd/user/*"))
