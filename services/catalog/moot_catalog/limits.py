"""What a pack may not exceed. docs/packs.md lists the same figures."""

MAX_FILE_BYTES = 1_000_000
MAX_EXPANDED_BYTES = 4_000_000  # one file with its includes and aliases written out
VALUE_OVERHEAD_BYTES = 16  # counted for each value besides its text, so that empty ones add up too
MAX_DEPTH = 64
MAX_INCLUDE_CHAIN = 16
MAX_BUNDLE_BYTES = 5_000_000
MAX_BUNDLE_ENTRIES = 1_000
