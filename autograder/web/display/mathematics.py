"""LaTeX as MathML, which browsers draw with no script and no font from outside."""

import html
import re
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

MAX_FORMULA = 5000  # characters

# With these, a short formula can expand to gigabytes. One that uses them is shown as typed.
_MULTIPLIES = re.compile(
    r"\\(def|newcommand|newenvironment|DeclareMathOperator|sideset)(?![a-zA-Z])"
)
_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "menclose", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "linethickness", "columnalign", "notation"),
    *("accent", "accentunder", "fence", "form", "largeop", "movablelimits", "separator"),
    *("stretchy", "symmetric", "minsize", "maxsize", "lspace", "rspace", "width"),
}
_cleaner = nh3.Cleaner(tags=_TAGS, attributes={"*": _ATTRIBUTES})


def formula(latex: str, display: bool) -> Markup:
    """The formula drawn or, where that cannot be done, as it was typed."""
    as_typed = Markup("<code>{}</code>").format(latex)
    if len(latex) > MAX_FORMULA or _MULTIPLIES.search(latex):
        return as_typed
    # The converter lines up `align*` and not `aligned`, which means the same inside $$.
    latex = re.sub(r"(\\begin|\\end)\{(aligned|eqnarray\*?)\}", r"\1{align*}", latex)
    try:
        tree = convert_to_element(latex, display="block" if display else "inline")
        # Its text holds entities beside a student's raw `<`. Written out again, both are text.
        for element in tree.iter():
            element.text = html.unescape(element.text or "")
        mathml = tostring(tree, encoding="unicode", short_empty_elements=False)
    except Exception:  # its errors share no base class, and broken input raises built-in ones too
        return as_typed
    return Markup(_cleaner.clean(mathml))
