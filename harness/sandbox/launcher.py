"""The first process of an agent's trial. It is run as text by a bare interpreter, so it imports nothing of ours.

`listen FD PORTS COMMAND...`, inside a sandbox: open ports on its private loopback and hand them to the harness.
`supervise FD COMMAND...`, with no sandbox: adopt all descendants, and end them with the command or when FD closes.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` would double the time to start
import os
import sys

_SET_CHILD_SUBREAPER = 36


def become(command: list[str]) -> None:
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGTERM):  # we ignore these, and that is inherited
        _signal.signal(number, _signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(127)


def listen(fd: int, ports: str, command: list[str]) -> None:
    import _socket

    channel = _socket.socket(fileno=fd)
    for port in ports.split(","):
        listener = _socket.socket()
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(128)
        channel.sendmsg(
            [b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))]
        )
        listener.close()
    channel.close()
    become(command)


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
                found += [int(name)] if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid() else []
        except (OSError, IndexError):
            continue
    return found


def supervise(fd: int, command: list[str]) -> None:
    import _ctypes
    import select

    class Function(_ctypes.CFuncPtr):
        _flags_ = _ctypes.FUNCFLAG_CDECL

    Function(_ctypes.dlsym(_ctypes.dlopen(None), "prctl"))(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # type: ignore[arg-type]
    os.set_inheritable(fd, False)
    # Nothing aimed at the group may end us before our work is done, nor may the watchdog of a harness that was killed.
    os.setsid()
    _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)
    if not (child := os.fork()):
        os.setpgid(0, 0)
        become(command)
    if fd in select.select([fd, os.pidfd_open(child)], [], [])[0]:
        os.kill(child, _signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in children():
                    os.kill(pid, _signal.SIGKILL)
    except ChildProcessError:
        os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    mode, channel, *rest = sys.argv[1:]
    listen(int(channel), rest[0], rest[1:]) if mode == "listen" else supervise(int(channel), rest)
