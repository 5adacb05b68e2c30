"""The page, which shows a session and gives it the user's commands."""
