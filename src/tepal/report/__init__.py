"""The offline report and the notebook display. They read only the record."""
