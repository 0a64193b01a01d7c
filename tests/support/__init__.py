"""What the tests share: the command line, small cards and tables, scripted models and mock servers."""
