"""The limits on input. The reference in docs/usage.md lists them."""

PICTURE_PIXELS = 2**27
QUERY_CHARACTERS = 1000
REGEX_SECONDS = 1.0  # on one line of text
SILENT_DECODER_SECONDS = 120.0
SILENT_SERVER_SECONDS = 20.0
