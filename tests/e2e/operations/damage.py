"""What a failing disk does to a file."""


def largest(folder, pattern):
    def size(file):
        try:
            return file.stat().st_size
        except FileNotFoundError:  # a compaction has just removed it
            return -1

    return max(folder.glob(pattern), key=size)


def flip_a_byte(file, share=0.3):
    with file.open("r+b") as opened:
        opened.seek(int(file.stat().st_size * share))
        byte = opened.read(1)[0]
        opened.seek(-1, 1)
        opened.write(bytes([byte ^ 0x10]))
