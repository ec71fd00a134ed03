"""Where there is no sandbox: refuses all that could outlast a case, through Python's audit events.

Compiled code raises no such events, so only Python's own extensions and a few known ones may load.
"""

import os
import sys
import sysconfig

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Events whose first arguments are paths that they alter, with the number of those.
ALTER_PATHS = {
    **dict.fromkeys(["os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"], 1),
    **dict.fromkeys(["os.chmod", "os.chown", "os.utime", "os.setxattr", "os.removexattr"], 1),
    **dict.fromkeys(["os.rename", "os.link", "os.symlink"], 2),
}
REFUSED = (
    *("socket.connect", "socket.bind", "socket.send", "socket.get", "syslog.", "webbrowser."),
    *("subprocess.", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.forkpty"),
    *("os.kill", "os.chdir", "os.chflags", "fcntl.ioctl", "ctypes.dlsym", "ctypes.call_function"),
)
# They reach files through Python's `open`.
HARMLESS_EXTENSIONS = {"numpy", "pandas", "scipy"}
STANDARD_EXTENSIONS = os.path.join(
    sysconfig.get_path("platstdlib", vars={"platbase": sys.base_prefix}), "lib-dynload"
)
WRITE_UNHEARD = {"_dbm", "_gdbm", "_posixshmem", "_tkinter"}  # standard, but without events


class Refused(BaseException):
    """Not an Exception, so that the code under test does not take it for an error of its own."""


def start(writable):
    """From now on, allow writes only in these folders, which are thrown away."""
    folders = tuple(os.path.realpath(folder) + os.sep for folder in writable)

    def is_scratch(path):
        if isinstance(path, int):  # a file that is open already
            return True
        return path == os.devnull or os.path.realpath(os.fsdecode(path)).startswith(folders)

    def hook(event, arguments):
        if not _is_allowed(event, arguments, is_scratch):
            raise Refused(f"import {arguments[0]}" if event == "import" else event)

    sys.dont_write_bytecode = True
    _refuse_unheard_starts()
    sys.addaudithook(hook)


def _is_allowed(event, arguments, is_scratch):
    if event == "open":
        path, _, flags = arguments
        return not flags & WRITING or is_scratch(path)
    if event in ALTER_PATHS:
        return all(map(is_scratch, arguments[: ALTER_PATHS[event]]))
    if event == "sqlite3.connect":
        return arguments[0] == ":memory:" or is_scratch(arguments[0])
    if event == "import":
        name, extension = arguments[:2]  # Only an extension's file is named.
        if not extension or name.partition(".")[0] in HARMLESS_EXTENSIONS:
            return name not in WRITE_UNHEARD
        return extension.startswith(STANDARD_EXTENSIONS)
    return not event.startswith(REFUSED)


def _refuse_unheard_starts():
    """`multiprocessing` starts programs by a way that raises no event."""
    import _posixsubprocess

    def refuse(*_):
        raise Refused("starting a process")

    _posixsubprocess.fork_exec = refuse
