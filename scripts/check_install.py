"""Installs goalloop as users do, from a wheel and from a git URL, and runs the demo from each."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command: object, cwd: Path) -> str:
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def build_wheel(out: Path) -> Path:
    """Through the source distribution, which is the way that loses files."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", out, cwd=CHECKOUT)
    (wheel,) = out.glob("*.whl")
    tracked = run("git", "ls-files", "-z", "goalloop", "template", "notebooks", "copier.yml", cwd=CHECKOUT).split("\0")
    wanted = {name if name.startswith("goalloop/") else f"goalloop/_scaffold/{name}" for name in tracked if name}
    with zipfile.ZipFile(wheel) as archive:
        if missing := sorted(wanted - set(archive.namelist())):
            sys.exit(f"The wheel lacks: {', '.join(missing)}")
    return wheel


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="goalloop-install-") as name:
        scratch = Path(name)
        programs = scratch / "venv/bin"
        run(sys.executable, "-m", "venv", programs.parent, cwd=scratch)
        for label, source in (("wheel", build_wheel(scratch / "dist")), ("git", f"git+{CHECKOUT.as_uri()}")):
            run(programs / "pip", "install", "-q", "-c", CHECKOUT / "constraints.txt", source, cwd=scratch)
            run(programs / "goalloop", "demo", label, cwd=scratch)
            summary = run(programs / "goalloop", "-C", label, "check", "--strict", cwd=scratch)
            print(f"From {label}: {summary.strip()}")
            run(programs / "pip", "uninstall", "-q", "-y", "goalloop", cwd=scratch)


if __name__ == "__main__":
    main()
