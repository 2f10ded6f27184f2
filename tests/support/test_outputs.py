import errno
import os
import stat

import pytest

from sommelier.errors import SommelierError
from sommelier.support.outputs import atomic_output


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(SommelierError, match="No space"), atomic_output(path) as unfinished:
        unfinished.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_linked_file_is_replaced_and_stays_private_throughout(tmp_path):
    (path := tmp_path / "private.csv").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with atomic_output(link) as unfinished:
        assert stat.S_IMODE(unfinished.stat().st_mode) == 0o600
        unfinished.write_text("new")
    assert link.is_symlink()
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    path = tmp_path / "new" / "out.csv"
    with atomic_output(path) as first, atomic_output(path) as second:
        first.write_text("first")
        second.write_text("second")
    assert path.read_text() == "first"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with atomic_output(pipe) as given:
        assert given == pipe
    assert pipe.is_fifo()
