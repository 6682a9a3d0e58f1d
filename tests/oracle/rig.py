"""Runs a framework's Python on the stand-in driver, which logs every `cuInit` and needs no GPU."""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
MASK = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    log: list[str]
    """The lines that the stand-ins wrote: the process id, then the event."""
    pid: int

    def mask_at_start(self) -> str | None:
        """The mask when this process started the driver. Empty if unset, None if it never started."""
        start = next((line for line in self.log if line.startswith(f"{self.pid} cuInit")), None)
        if start is None:
            return None
        found = re.search(rf" {MASK}=(\S*)", start)
        return found[1] if found else ""


class Rig:
    def __init__(self, python: Path, build: Path) -> None:
        self.python = python
        self._build = build
        listed = json.loads(self._ask("-m", "pip", "list", "--format=json", "--disable-pip-version-check"))
        self.versions = {re.sub(r"[-_.]+", "-", each["name"]).lower(): each["version"] for each in listed}
        self._compile("driver.c", "libcuda.so.1")
        self._compile("nvml.c", "libnvidia-ml.so.1")
        (build / "libcuda.so").symlink_to("libcuda.so.1")
        packages = self._ask("-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
        self._packages = Path(packages.strip())
        headers = self._packages / "nvidia/cu13/include"
        # Only with the CUDA 13 runtime can torch be made to believe in GPUs, and get past the first call.
        self.has_pretend_gpus = headers.is_dir()
        if self.has_pretend_gpus:
            self._compile("runtime.c", "runtime.so", f"-I{headers}")

    def has(self, package: str) -> bool:
        return (self._packages / package).is_dir()

    def run(self, *arguments: str, cwd: Path, for_torch: bool, timeout: float) -> Run:
        """Runs Python in a network namespace of its own, so that no framework reaches anything."""
        with tempfile.TemporaryDirectory() as scratch:
            log, output = Path(scratch, "log"), Path(scratch, "output")
            log.touch()
            env = {
                "PATH": os.environ["PATH"],
                "HOME": scratch,
                "USER": "oracle",
                "PYTHONPATH": str(HERE / "startup"),
                "LD_LIBRARY_PATH": str(self._build),
                "PROBE_LOG": str(log),
                "PROBE_GPUS": "2",
                "HF_HUB_OFFLINE": "1",
                "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1",
            }
            if for_torch and self.has_pretend_gpus:
                env["LD_PRELOAD"] = str(self._build / "runtime.so")
            command = ["unshare", "--user", "--net", str(self.python), *arguments]
            with output.open("w") as sink:
                child = subprocess.Popen(
                    command, env=env, cwd=cwd, stdout=sink, stderr=sink, start_new_session=True
                )
                try:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(timeout)
                finally:
                    with suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)
            text = output.read_text(errors="replace")
            return Run(child.wait(), text, log.read_text().splitlines(), child.pid)

    def _ask(self, *arguments: str) -> str:
        return subprocess.run([self.python, *arguments], check=True, capture_output=True, text=True).stdout

    def _compile(self, source: str, name: str, *options: str) -> None:
        linking = ["-shared", "-fPIC", "-Wl,-Bsymbolic", f"-Wl,-soname,{name}"]
        files = [HERE / "stand_ins" / source, "-o", self._build / name]
        subprocess.run(["gcc", "-O1", *linking, *options, *files], check=True)
