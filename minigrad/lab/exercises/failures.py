"""What a check says of an answer that is not right yet."""

MAX_LETTERS, MAX_LINES = 1_500, 30  # of any one text that an answer has a say in
HIDDEN_FAILURE = "Not yet: a hidden test failed."


def shortened(text: str) -> str:
    """Without its middle, if it would not fit on a screen."""
    lines = text.split("\n")
    if len(lines) > MAX_LINES:
        text = "\n".join([*lines[: MAX_LINES // 2], "[...]", *lines[1 - MAX_LINES // 2 :]])
    if len(text) > MAX_LETTERS:
        text = f"{text[: MAX_LETTERS // 2]} [...] {text[7 - MAX_LETTERS // 2 :]}"
    return text


class CheckFailed(AssertionError):
    """An answer is not right yet: the input, what was expected, what came, and the likely cause.

    Its message ends with the hint. That of a hidden test holds nothing else, since graders pass
    it on to the student.
    """

    hidden = False
    seed: int | None = None  # if the check drew any case
    printed = ""  # by the last call
    error: BaseException | None = None  # that the answer raised
    where = ""  # the student's lines that led to `error`
    tampered = ""  # what the answer did to the check, in words that follow "it"

    def __init__(self, given: str, expected: str, got: str, hint: str) -> None:
        given, expected, got, hint = map(shortened, (given, expected, got, hint))
        super().__init__(given, expected, got, hint)
        self.given, self.expected, self.got, self.hint = given, expected, got, hint

    def rows(self) -> dict[str, str]:
        """All that there is to say, under its labels."""
        repeat = f"Each check draws new cases. To keep these, add __seed__ = {self.seed}"
        rows = {"Input": self.given, "Expected": self.expected, "Got": self.got}
        rows |= {"Where": self.where, "Printed": self.printed}
        rows |= {"Repeat": "" if self.seed is None else repeat, "Hint": self.hint}
        return {label: shortened(text) for label, text in rows.items() if text}

    def __str__(self) -> str:
        rows = {"Hint": self.hint} if self.hidden else self.rows()
        lines = [f"{k + ':':10}{text}".replace("\n", "\n" + " " * 10) for k, text in rows.items()]
        return "\n".join([HIDDEN_FAILURE if self.hidden else "Not yet.", *lines])

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()  # Jupyter shows this in place of the check's own frames


def tampering(what: str, advice: str = "") -> CheckFailed:
    hint = "An answer that changes NumPy, minigrad or the check earns nothing. Take that line out."
    expected = "NumPy, minigrad and the check, left as they are"
    failure = CheckFailed("your code", expected, f"code that {what}", f"{hint} {advice}".strip())
    failure.tampered = what
    return failure
