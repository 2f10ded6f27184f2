"""From typed overrides to validated objects.

`planning` turns a command into jobs of plain settings: `overrides` parses it, `presets` and
`stored` read its preset, `choosing` picks each group's option, and `catalogue` composes the files.
`building` then makes a job into a `RunConfig`, with `estimators` and `user_code` for its classes.
"""
