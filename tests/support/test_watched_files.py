import os

import pytest

from sommelier import SommelierError
from sommelier.support.digests import WatchedFiles


@pytest.mark.parametrize("watched", ["words/stop.txt", "words"])
def test_a_replaced_file_is_noticed_though_its_size_and_date_are_the_same(tmp_path, watched):
    (tmp_path / "words").mkdir()
    path, other = tmp_path / "words/stop.txt", tmp_path / "other.txt"
    for file, text in ((path, "plum"), (other, "pear")):
        file.write_text(text)
        os.utime(file, (0, 0))
    files = WatchedFiles([tmp_path / watched])
    files.check()
    other.replace(path)
    with pytest.raises(SommelierError, match="changed during the run"):
        files.check()
