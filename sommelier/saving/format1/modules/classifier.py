"""`sommelier.classifier`, as the pickles of format 1 name it."""

from typing import Any

from sommelier.saving import model


class TextClassifier(model.TextClassifier):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.layout = {"text_columns": state.pop("text_columns")}
        vars(self).update(state)
