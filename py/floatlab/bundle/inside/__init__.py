"""What the build runs inside Pyodide. Each file is copied there as a top-level module."""
