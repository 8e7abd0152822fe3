"""`tepal app`: the whole job in a browser, as a thin layer over the Python interface."""
