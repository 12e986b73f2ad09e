"""Python that runs in Pyodide only. There, each file is a top-level module."""
