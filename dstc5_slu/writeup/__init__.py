"""The reproduced study on paper: one document, written as HTML, Markdown, LaTeX and JSON."""
