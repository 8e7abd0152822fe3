"""From a finished run to an operating point. It reads only the record, and trains nothing."""
