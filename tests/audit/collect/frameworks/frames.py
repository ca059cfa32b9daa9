"""Usage: frames.py LIBRARY. Compares python_frames() with the interpreter's own frames."""

from __future__ import annotations

import asyncio
import contextlib
import ctypes
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

Place = tuple[bytes, int]


class Frame(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char * 512), ("line", ctypes.c_int))


os.environ["TORCHINDUCTOR_CACHE_DIR"] = "/cache/generated"
library = ctypes.CDLL(sys.argv[1])  # its calls release the GIL
library.find_python.restype = ctypes.c_char_p
library.python_frames.argtypes = (ctypes.POINTER(Frame), ctypes.c_size_t)
library.python_frames.restype = ctypes.c_size_t

STANDARD_LIBRARY = os.path.dirname(os.__file__)
FRAMEWORKS = [
    "/venv/lib/python3.12/site-packages/torch/nn/modules/module.py",
    "/usr/lib/python3/dist-packages/triton/runtime/jit.py",
    "/var/torchinductor_user/ab/kernel.py",
    "/cache/generated/kernel.py",
    "<eval_with_key>.3",
]
USERS = [
    "/venv/lib/python3.12/site-packages/torchvision/models.py",
    "/home/zoë/engine.py",
    "/home/模型/engine.py",
    "/home/\U0001f680/engine.py",
    os.fsdecode(b"/home/not-utf-8-\xff/engine.py"),
]
wrong: list[str] = []
compared: list[None] = []


def own_places(frame: FrameType | None) -> Iterator[Place]:
    while frame:
        file = frame.f_code.co_filename
        if file not in FRAMEWORKS and not file.startswith((STANDARD_LIBRARY, "<")):
            yield os.fsencode(file), frame.f_lineno or 0
        frame = frame.f_back


def read(frames: ctypes.Array[Frame], count: int) -> list[Place]:
    return [(frame.file, frame.line) for frame in frames[:count]]


def expect(got: object, expected: object) -> None:
    compared.append(None)
    if got != expected:
        wrong.append(f"got {got!a}, expected {expected!a}")


def compare(*_: object, most: int = 64) -> int:
    frames = (Frame * most)()
    count, expected = library.python_frames(frames, most), list(own_places(sys._getframe()))
    expect(read(frames, count), expected[:most])
    return 0


def through(file: str, function: Callable[..., object], *arguments: object) -> None:
    exec(compile("\n\nf(*a)", file, "exec"), {"f": function, "a": arguments})


def generator() -> Iterator[int]:
    yield compare()
    yield from (compare() for _ in range(2))


async def coroutine() -> None:
    await asyncio.sleep(0)
    compare()


class Tensor:
    def __init__(self) -> None:
        compare()

    def __del__(self) -> None:
        compare()


def releases_on_return() -> None:
    tensor = Tensor()
    del tensor
    _kept = Tensor()


def recurse(depth: int) -> int:
    return recurse(depth - 1) if depth else compare(most=400) + compare(most=3)


def every_kind_of_call() -> None:
    list(generator())
    _ = [compare() for _ in range(2)], {key: compare() for key in "a"}
    sorted([1, 2], key=compare)
    json.dumps(object(), default=compare)
    ctypes.CFUNCTYPE(ctypes.c_int)(compare)()
    asyncio.run(coroutine())
    recurse(300)
    for _repeat in range(100):  # until the interpreter specialises the calls
        releases_on_return()
    with contextlib.suppress(ZeroDivisionError):
        try:
            _ratio = 1 / compare()
        finally:
            compare()
    for file in FRAMEWORKS + USERS:
        through(file, compare)


def long_names_keep_their_end() -> None:
    for name, kept in [("x" * 600, "x" * 505), ("模" * 600, "模" * 168)]:
        frames = (Frame * 1)()
        through(f"/{name}.py", library.python_frames, frames, 1)
        expect(read(frames, 1), [(f"...{kept}.py".encode(), 3)])


def a_thread_of_plumbing_gives_its_outermost_frame() -> None:
    frames = (Frame * 2)()
    thread = threading.Thread(target=library.python_frames, args=(frames, 2))
    thread.start()
    thread.join()
    expect([frame.file for frame in frames], [os.fsencode(threading.__file__), b""])


def main() -> None:
    why_not = library.find_python()
    if why_not:
        print(f"{library.python_frames((Frame * 1)(), 1)} frames: {why_not.decode()}")
        return
    threads = [threading.Thread(target=every_kind_of_call) for _ in range(3)]
    for thread in threads:
        thread.start()
    every_kind_of_call()
    for thread in threads:
        thread.join()
    long_names_keep_their_end()
    a_thread_of_plumbing_gives_its_outermost_frame()
    print(*wrong[:3], f"{len(compared)} compared, {len(wrong)} wrong", sep="\n")


main()
