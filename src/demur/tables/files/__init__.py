"""Tables as files: fetching them, reading their cells as typed, and writing CSV."""
