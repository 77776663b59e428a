import os
import subprocess

from harness.scenarios.files import MAX_DEPTH, MAX_FILE, File, diff, digest, read_files, write_files
from tests.support import program, write


def test_only_plain_files_inside_the_folder_are_read(tmp_path):
    root = write(tmp_path, {"secret": "s", "in/a": "a", "in/huge": "", "in/binary": b"\0\xff"}) / "in"
    os.truncate(root / "huge", MAX_FILE + 1)
    os.mkfifo(root / "pipe")
    for name, target in {"alias": "a", "out": "../secret", "up": "..", "loop": "loop", "zero": "/dev/zero"}.items():
        (root / name).symlink_to(target)
    left_out = []

    assert read_files(root, left_out) == {"a": File(b"a"), "alias": File(b"a"), "binary": File(b"\0\xff")}
    assert left_out == ["huge", "loop", "out", "pipe", "up", "zero"]


def test_paths_too_deep_or_too_long_to_copy_are_left_out(tmp_path):
    fine = "d/" * MAX_DEPTH + "a"
    write(tmp_path, {fine: "", "d/" * 100 + "a": "", f"{'x' * 250}/" * 5 + "a": ""})
    left_out = []

    assert list(read_files(tmp_path, left_out)) == [fine]
    assert len(left_out) == 2


def test_files_come_back_as_they_were_written(tmp_path):
    files = {"a b/-c\n": File(b"1"), os.fsdecode(b"\xff"): File(b""), "run": File(b"#!/bin/sh", True)}
    write_files(files, tmp_path)

    assert read_files(tmp_path) == files
    assert digest(files) != digest(files | {"run": File(b"#!/bin/sh")})


def test_a_diff_is_one_that_git_applies(tmp_path):
    lines = "".join(f"{number}\n" for number in range(40))
    before = {"kept": File(lines.encode()), "gone": File(b"x\n")}
    after = {"kept": File(lines.replace("\n7\n", "\nseven\n").encode() + b"end"), "dir/new": File(b"y\n")}
    write_files(before, tmp_path)

    subprocess.run([program("git"), "apply"], input=diff(before, after).encode(), cwd=tmp_path, check=True)

    assert read_files(tmp_path) == after


def test_a_binary_file_is_described_and_not_shown():
    assert "Binary or large file: 0 bytes before, 2 after" in diff({}, {"a": File(b"\0\x1b")})
