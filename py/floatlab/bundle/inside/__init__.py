"""Python that runs in Pyodide only. The build copies each file there as a top-level module."""
