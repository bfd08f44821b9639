"""What is refused at once."""

LARGEST_FILE = 200 << 20
LARGEST_UNPACKED = 1000 << 20
MOST_PAGES = 5000
MOST_OCR_PAGES = 200
MOST_ROWS = 5_000_000
# Of an archive or an e-mail, with those inside its own.
MOST_MEMBERS = 500
DEEPEST_NESTING = 3
MOST_COLUMNS = 900
MOST_DOCUMENTS = 200
WORKER_MEMORY_MB = 3000
# A longer document is searched by keywords alone.
MOST_EMBEDDED = 20_000
# Passages. A shorter one gets its vectors before its first answer.
SHORT_DOCUMENT = 150
# A larger document is not opened when files are searched.
LARGEST_SKIMMED = 50 << 20
