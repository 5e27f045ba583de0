"""What the files of a running server hold."""


def files_holding(text, folder, pattern="*"):
    def has_it(file):
        try:
            return file.is_file() and text.encode() in file.read_bytes()
        except FileNotFoundError:  # a compaction has just removed it
            return False

    return [file.name for file in folder.rglob(pattern) if has_it(file)]
