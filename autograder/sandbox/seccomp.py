"""The seccomp filter: the system calls that student code may make. All others fail.

Landlock and file modes guard files' contents. This closes the rest: sockets, signals, tracing,
other processes' limits, new processes, links, io_uring, and changes to modes, owners and times.
"""

import errno
import fcntl
import os
import resource
import socket
import tempfile
import termios

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    fstat stat lstat newfstatat statx fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir umask fsync fdatasync ftruncate sendfile
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise msync mincore membarrier mbind get_mempolicy
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack
    alarm setitimer getitimer pause nanosleep clock_nanosleep restart_syscall
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname
    getpid getppid gettid getuid geteuid getgid getegid getgroups getrandom
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    getsockname recvfrom sendto exit exit_group
"""
# These say "not permitted". Any other says "not implemented", which makes libc try an older call.
_REFUSED = """
    socket connect bind kill tkill tgkill ptrace fork vfork execve execveat truncate
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat
    link linkat symlink symlinkat mknod mknodat setuid setgid setresuid setsid setpgid
"""
_CLONE_THREAD = 0x10000


def compile_filter() -> bytes:
    """The filter as a BPF program, which each child installs."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    try:
        rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    except OSError:  # gVisor lacks it. The call is refused all the same, and its thread ends
        rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL)

    def add(action: int, name: str, *conditions: tuple[int, ...]) -> None:
        # A negative number means that this architecture, or this libseccomp, lacks the call.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *(seccomp.Arg(*condition) for condition in conditions))

    allow, equal, masked = seccomp.ALLOW, seccomp.EQ, seccomp.MASKED_EQ
    for name in _ALLOWED.split():
        add(allow, name)
    for name in _REFUSED.split():
        add(seccomp.ERRNO(errno.EPERM), name)
    add(allow, "clone", (0, masked, _CLONE_THREAD, _CLONE_THREAD))
    add(seccomp.ERRNO(errno.EPERM), "clone", (0, masked, _CLONE_THREAD, 0))
    # Its own limits, but not those on time: a SIGKILL must always have come from outside.
    for limit in (resource.RLIMIT_STACK, resource.RLIMIT_CORE, resource.RLIMIT_AS):
        add(allow, "prlimit64", (0, equal, 0), (1, equal, limit))
    add(allow, "prlimit64", (0, equal, 0), (2, equal, 0))
    # asyncio wakes itself through a connected stream pair, which can reach nothing else.
    add(allow, "socketpair", (0, equal, socket.AF_UNIX), (1, masked, 0xF, socket.SOCK_STREAM))
    # Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty any file that may be read.
    for name, flags in (("open", 1), ("openat", 2)):
        add(allow, name, (flags, masked, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(allow, name, (flags, masked, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    # Not F_SETOWN, which signals another process, nor locks and leases, which can stall one.
    for command in ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL"):
        add(allow, "fcntl", (1, equal, getattr(fcntl, command)))
    for request in ("TCGETS", "TIOCGWINSZ", "FIOCLEX", "FIONCLEX", "FIONBIO", "FIONREAD"):
        add(allow, "ioctl", (1, equal, getattr(termios, request)))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
