"""Functions from the saved fields of a kind's old version to those of its next. See `kinds`.

Each is named for the kind and the version that it reads, and imports what it needs itself, since
every saved model loads this module.
"""
