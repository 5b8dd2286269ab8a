"""One attempt's answers, code and notebook: all that pages need from this package."""

from functools import cached_property
from inspect import cleandoc

from markupsafe import Markup

from autograder.course.layout import Course
from autograder.files.submission import Files
from autograder.gradebook import attempts
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt
from autograder.result import Question
from autograder.web.display import code, notebook
from autograder.web.display.markdown import Markdown


class WorkDisplay:
    """Shows the parts of one attempt. Its files are read only when a part needs them."""

    def __init__(self, book: Gradebook, course: Course, attempt: Attempt) -> None:
        self._book, self._attempt = book, attempt
        self._encodings = course.config.encodings
        self._graded = attempt.result.file if attempt.result else ""
        self._markdown = Markdown()

    @cached_property
    def _files(self) -> Files:
        return attempts.files(self._book, self._attempt)

    def answer(self, question: Question) -> Markup:
        """A written answer as its student saw it, then the figures that their code drew."""
        pictures = {}
        if "![" in question.answer:
            pictures = notebook.pictures(self._files, self._graded)
            for cell in code.as_notebook(self._files.get(self._graded, b""), self._encodings).cells:
                pictures |= notebook.attachments(cell)
        shown = self._markdown.render(cleandoc(question.answer), pictures)
        for place, png in enumerate(question.figures, 1):
            shown += self._markdown.figures.show(png, f"Figure {place}")
        return shown

    def listings(self) -> list[code.Listing]:
        return code.listings(self._files, self._graded, self._encodings)

    def notebook(self) -> Markup:
        """The whole file that was graded, for the macro `notebook_frame` in staff/parts.html."""
        paths = code.code_paths(self._files, self._graded)
        if not paths:
            return Markup("<p>There is no .py or .ipynb file.</p>")
        return notebook.render(self._files, paths[0], self._encodings)
