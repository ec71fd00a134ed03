"""Running our notebooks, and opening JupyterLab."""
