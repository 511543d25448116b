"""Answers as the short cells of a table, with the settings and the marks explained below it."""

from arena.report.answers import WITH, Answer


class Footnotes:
    def __init__(self, brief: bool = False) -> None:
        """With `brief`, no cell has over eight letters."""
        self._brief = brief
        self._settings: dict[str, int] = {}
        self._marks: dict[str, None] = {}

    def cell(self, answer: Answer) -> str:
        text: str = answer.status
        if answer.status == WITH:
            text = (
                f"yes [{self._settings.setdefault(answer.setting_words, len(self._settings) + 1)}]"
            )
        elif answer.lacks:
            text = self._marked("no (n/a)", "(n/a) It lacks the feature.")
        elif answer.stock_only:
            text = self._marked("no*", "* As it comes; its settings were not measured in full.")
        elif answer.status == "not measured" and self._brief:
            text = self._marked("?", "? Not measured.")
        if answer.by_the_adapter:
            text += self._marked("†", "† It rests on lines of Arena's adapter.")
        return text

    def said(self) -> list[str]:
        settings = [f"[{number}] Needs: {words}." for words, number in self._settings.items()]
        return settings + [" ".join(self._marks)] * bool(self._marks)

    def _marked(self, text: str, meaning: str) -> str:
        self._marks[meaning] = None
        return text
