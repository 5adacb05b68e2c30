"""Pictures, tables and reports of results, for the page, the command and notebooks."""
