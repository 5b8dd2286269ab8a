"""What to expect of a test that no solution passes, as in an otter bundle without its notebook.

Only the test's text is looked at, since a student could fake any trouble that arises in a run.
"""

import re
from collections.abc import Collection

from autograder.interop.notebook_tests.messages import Liberties
from autograder.interop.notebook_tests.plan import Turn
from autograder.interop.notebook_tests.shared_files import files_to_share
from autograder.interop.notebook_tests.suite import uses
from autograder.remote.operations import GUARDED_OPERATORS

_BETWEEN_OBJECTS = sorted(f"{operator} handle" for operator in GUARDED_OPERATORS)
_CALL_FOR_ITS_EFFECT = re.compile(r"(?m)^[ >.]*(?!assert|print|np\.|math\.|pd\.)[\w.]+\(.*\);? *$")
_PROCESS = re.compile(
    r"\b(inspect|dis|plt|pyplot|sys|get_ipython|In|Out)[.(\[]"
    r"|(?<![\w.])(globals|locals|vars|dir|id)\(|\.__(code|closure|globals)__"
)
_FILES = re.compile(r"\b(os\.|open\(|Path\(|read_\w+\(|np\.load)")


def looks_inside(test: Turn, course_files: Collection[str]) -> bool:
    """Whether it looks into the notebook's process, or at a file that only that has."""
    text = test.step.text
    if _PROCESS.search(text):
        return True
    if not _FILES.search(text) or files_to_share(text, course_files):
        return False
    return not any(uses(text, name) for name in course_files)


def guess_liberties(test: Turn) -> Liberties:
    """What a test may need, where no solution shows it.

    An object may be compared only with another of the student's. A change to an argument counts
    only if the test calls something and ignores the result.
    """
    changes_arguments = bool(_CALL_FOR_ITS_EFFECT.search(test.step.text))
    return Liberties(_BETWEEN_OBJECTS, changes_arguments, may_fail=[])
