"""The severities that logs are counted by."""

SEVERITIES = ("unspecified", "debug", "info", "warning", "error")
_WORDS = {
    "debug": ("trace", "debug"),
    "info": ("info", "information", "notice"),
    "warning": ("warn", "warning"),
    "error": ("err", "error", "severe", "crit", "critical", "alert", "emerg", "fatal", "panic"),
}
SEVERITY_OF = {word: severity for severity, words in _WORDS.items() for word in words}
