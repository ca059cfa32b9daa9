"""Tells the command where NVIDIA's packages are, and then becomes the command."""

import os
import signal
import sys

# Where the releases of the Sanitizer API put their library: 12, 13.4 and later, and 13.0 to 13.3.
SANITIZER_FOLDERS = ("cuda_sanitizer_api/lib", "cu13/compute-sanitizer", "cu13/lib")


def sanitizer_folders() -> list[str]:
    """Any folder of sys.path may have them, as when an environment sees the system's packages."""
    candidates = (
        os.path.abspath(os.path.join(site, "nvidia", folder))
        for site in sys.path
        for folder in SANITIZER_FOLDERS
    )
    return [path for path in candidates if os.path.exists(f"{path}/libsanitizer-public.so")]


def main() -> None:
    command = os.path.join(os.path.dirname(os.path.abspath(__file__)), "kit", "wrongrows")
    folders = [os.environ.get("WRONGROWS_SANITIZER_PATH"), *sanitizer_folders()]
    os.environ["WRONGROWS_SANITIZER_PATH"] = ":".join(filter(None, folders))
    os.environ["WRONGROWS_PYTHON"] = sys.executable
    # Python ignores these signals, and the command and the user's program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # The command suggests further commands under this name, and those must come through here too.
    name = command if __name__ == "__main__" else sys.argv[0]
    try:
        os.execv(command, [name, *sys.argv[1:]])
    except OSError as error:
        print(f"wrongrows: cannot start {command}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
