"""Usage: locations.py LIBRARY TORCH. Checks python_location() against the part that it writes."""

from __future__ import annotations

import ctypes
import glob
import os
import sys
import threading
from collections.abc import Callable

torch = ctypes.CDLL(sys.argv[2])
library = ctypes.PyDLL(sys.argv[1])  # the GIL stands for the collector's lock
GRAPH = "/venv/site-packages/torch/autograd/graph.py"
wrong: list[str] = []


def lines_of(location: int) -> list[str]:
    """The location and its callers, less those in this file."""
    library.audit_flush()
    (path,) = glob.glob(f"{os.environ['WRONGROWS_AUDIT']}/*.part")
    with open(path) as part:
        facts = {
            (word, int(number)): rest for word, number, rest in map(fields, part.readlines()[1:])
        }
    lines = []
    while location:
        lines.append(facts["text", location])
        location = int(facts.get(("called", location), 0))
    return [line for line in lines if not line.startswith(__file__)]


def fields(line: str) -> list[str]:
    return line.rstrip("\n").split(" ", 2)


def expect(location: int, *expected: str) -> None:
    if lines_of(location) != list(expected):
        wrong.append(f"got {lines_of(location)}, expected {expected}")


def at(file: str, line: int, function: Callable[[], int]) -> int:
    names: dict[str, Callable[[], int]] = {"function": function}
    return int(eval(compile("\n" * (line - 1) + "function()", file, "eval"), names))


def code_at_a_reused_address_has_its_own_line() -> None:
    for line in (1, 2, 3, 1):
        for file in ("/a/cell.py", "/b/cell.py"):
            expect(at(file, line, library.python_location), f"{file}:{line}")


def callers_tell_locations_apart() -> None:
    def layer() -> int:
        return at("/layer.py", 4, library.python_location)

    for line in (7, 8, 7):
        expect(at("/model.py", line, layer), "/layer.py:4", f"/model.py:{line}")


def the_stack_ends_at_a_test() -> None:
    def test() -> int:
        return at("/test_a.py", 5, library.python_location)

    expect(at("/venv/site-packages/_pytest/python.py", 9, test), "/test_a.py:5")


def in_backward(waiting: Callable[[], int]) -> int:
    names = {"waiting": waiting}
    exec(compile("def _engine_run_backward():\n return waiting()", GRAPH, "exec"), names)
    return names["_engine_run_backward"]()


def on_autograd_thread(task: int, function: object) -> int:
    """Runs a C function there. The mock gives it that name and task, and waits for it."""
    return int(torch.run_pass(task, function))


def a_backward_pass_has_the_line_that_waits_for_it() -> None:
    def backward(task: int, function: object) -> Callable[[], int]:
        return lambda: in_backward(lambda: on_autograd_thread(task, function))

    callback = ctypes.CFUNCTYPE(ctypes.c_int)
    own = callback(lambda: at("/ops.py", 3, library.python_location))
    plain = library.python_location
    expect(at("/train.py", 20, backward(0, plain)), "/train.py:20")
    expect(at("/train.py", 30, backward(1, plain)), "/train.py:30")
    expect(at("/train.py", 30, backward(2, own)), "/ops.py:3", "/train.py:30")
    expect(at("/train.py", 30, backward(-1, plain)))

    entered, ended = threading.Event(), threading.Event()

    def wait() -> int:
        entered.set()
        return ended.wait()

    other = threading.Thread(target=at, args=("/other.py", 1, lambda: in_backward(wait)))
    other.start()
    entered.wait()
    expect(at("/train.py", 40, backward(3, plain)))  # either thread could be waiting for it
    ended.set()
    other.join()


def a_failed_read_of_another_thread_leaves_errno_alone() -> None:
    """The page guards take EFAULT for a system call of the program's."""
    with_errno = ctypes.PyDLL(sys.argv[1], use_errno=True)
    ctypes.pythonapi.PyInterpreterState_Main.restype = ctypes.c_void_p
    ctypes.pythonapi.PyThreadState_New.restype = ctypes.c_void_p
    interpreter = ctypes.c_void_p(ctypes.pythonapi.PyInterpreterState_Main())
    thread = ctypes.pythonapi.PyThreadState_New(interpreter)
    next_thread = ctypes.c_void_p.from_address(thread + ctypes.sizeof(ctypes.c_void_p))
    real_next, next_thread.value = next_thread.value, 4096
    ctypes.set_errno(0)
    with_errno.only_python_stack_in(b"main")
    next_thread.value = real_next
    if ctypes.get_errno():
        wrong.append(f"errno is {ctypes.get_errno()}")


def main() -> None:
    if library.find_python() or not library.audit_start(b"gpu") & 1:
        sys.exit("cannot start")
    code_at_a_reused_address_has_its_own_line()
    callers_tell_locations_apart()
    the_stack_ends_at_a_test()
    a_backward_pass_has_the_line_that_waits_for_it()
    a_failed_read_of_another_thread_leaves_errno_alone()
    print(*wrong, f"{len(wrong)} wrong", sep="\n")


main()
