import subprocess
import sys

from tests.programs import write

OWN = """
import warnings
def fit():
    for _ in range(2):
        with warnings.catch_warnings(action="always"):
            warnings.warn("my lexicon\\nis short", RuntimeWarning)
"""
SCRIPT = """
import pickle, numpy, own, sklearn.base
from sklearn.metrics import precision_score
from sklearn.naive_bayes import GaussianNB
from sommelier.cli.process import owned_process

version, sklearn.base.__version__ = sklearn.base.__version__, "0.1"
old = pickle.dumps(GaussianNB())
sklearn.base.__version__ = version
with owned_process():
    own.fit()
    pickle.loads(old)
    precision_score([0, 1], [0, 0])
    numpy.mean([])
"""


def test_only_warnings_worth_reading_are_shown_each_once_on_one_line(workdir):
    write("own.py", OWN)
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    own, version = done.stderr.splitlines()
    assert own == "Warning: my lexicon is short (own.py, line 6)"
    assert version.startswith("Warning: ") and "from version 0.1" in version
    assert not done.stdout


def test_the_users_logs_are_shown_but_not_the_libraries(workdir):
    script = """
import logging
from sommelier.cli.process import owned_process

with owned_process():
    logging.getLogger("mine").info("too fine")
    logging.getLogger("mine").warning("a short lexicon")
    logging.basicConfig(level=logging.INFO)
    logging.info("now wanted")
    logging.getLogger("matplotlib.font_manager").warning("a library's warning")
"""
    write("own.py", script)
    done = subprocess.run([sys.executable, "own.py"], capture_output=True, text=True)
    assert done.stderr.splitlines() == ["a short lexicon", "INFO:root:now wanted"]
