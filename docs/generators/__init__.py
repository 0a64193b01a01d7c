"""The generated pages, each as a run of Markdown blocks."""
