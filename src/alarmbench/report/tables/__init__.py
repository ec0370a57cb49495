"""The report's tables, shared by the terminal, the page and the Markdown."""
