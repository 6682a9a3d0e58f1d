"""One module a format. Each has `render(report) -> str`, and is imported only when it is asked for."""

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "junit")
