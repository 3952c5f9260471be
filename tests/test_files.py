import os
import stat

import pytest

from autograd_lite.files import write_whole

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and pipes")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.txt"
    path.write_text("old")
    return path


def test_a_read_only_file_is_refused_and_kept(old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match=r"Read-only.*old\.txt"):
        write_whole(old, "new")
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_mode(old, mode):
    old.chmod(mode)
    write_whole(old, "∂")
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == ("∂".encode(), mode)


def test_a_new_file_gets_the_usual_mode_and_may_have_a_long_name(old):
    new = write_whole(old.with_name("n" * 250), b"new")
    assert new.stat().st_mode == old.stat().st_mode


@posix
def test_a_link_is_followed(old):
    link = old.with_name("link")
    link.symlink_to(old)
    write_whole(link, "new")
    assert (link.is_symlink(), old.read_text()) == (True, "new")


@posix
def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, "through")
        assert (reader.read(), pipe.is_fifo()) == (b"through", True)


def test_a_folder_or_a_missing_folder_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "missing" / "new.txt"):
        with pytest.raises(OSError) as raised:
            write_whole(path, "new")
        assert raised.value.filename == str(path)
