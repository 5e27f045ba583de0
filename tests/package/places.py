"""Where an installed Orderbase runs: in a folder of this system, or in a throwaway copy of it."""

import contextlib
import subprocess
from pathlib import Path

from support import PATIENCE

SYSTEM_PATH = "/usr/sbin:/usr/bin"


class Folder:
    def __init__(self, folder, path):
        self.folder = folder
        self.env = {"PATH": path, "LC_ALL": "C.UTF-8"}
        self.prefix = []

    def start(self, *command, **options):
        words = [*self.prefix, *map(str, command)]
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(words, cwd=self.folder, env=self.env, **(defaults | options))

    def run(self, *command, status=0):
        """What it prints on both outputs."""
        with self.start(*command, stderr=subprocess.STDOUT) as process:
            try:
                printed = process.communicate(timeout=PATIENCE)[0]
            finally:
                process.kill()
        assert process.returncode == status, printed
        return printed

    @contextlib.contextmanager
    def running(self, *command):
        """Yields its output and a function that signals it. SIGTERM must then end it well."""
        with self.start("sh", "-c", 'echo $$; exec "$@"', "sh", *command) as process:
            pid = process.stdout.readline().strip()

            def send(name):
                self.run("kill", "-s", name, pid)

            try:
                yield process.stdout, send
            finally:
                if process.poll() is None:
                    send("TERM")
            assert process.wait(PATIENCE) == 0


class ThrowawayRoot(Folder):
    """It has its own files, processes and loopback, and no way to this system's service manager.
    So what a test installs or deletes in it leaves a real installation alone."""

    def __init__(self, folder):
        super().__init__(folder, SYSTEM_PATH)
        script = Path(__file__).with_name("throwaway_root.sh")
        namespaces = ["--mount", "--net", "--pid"]
        self.holder = self.start(
            "unshare", *namespaces, "--kill-child", "bash", script, folder, stdin=subprocess.PIPE
        )
        assert self.holder.stdout.readline() == "ready\n"
        pid = self.holder.pid
        first = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        self.prefix = ["nsenter", f"--target={first}", *namespaces, "--root", "--wd"]
        self.root = Path(f"/proc/{first}/root")
        assert (self.root / "layers").is_dir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.holder.communicate(timeout=PATIENCE)

    def file(self, path):
        return self.root / path.lstrip("/")
