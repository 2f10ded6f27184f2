"""`sommelier.classifier`, as the pickles of format 1 name it."""

from typing import Any

from sommelier.saving import format1, model

# A pickle names this module before any other.
format1.restore_class_names()


class TextClassifier(model.TextClassifier):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.layout = {"text_columns": state.pop("text_columns")}
        vars(self).update(state)
