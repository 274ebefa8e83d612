"""The page, and the server behind it. docs/web.md describes both."""
