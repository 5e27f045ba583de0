"""What a failing disk does to a file."""


def largest(folder, pattern):
    return max(folder.glob(pattern), key=lambda file: file.stat().st_size)


def flip_a_byte(file, share=0.3):
    with file.open("r+b") as opened:
        opened.seek(int(file.stat().st_size * share))
        byte = opened.read(1)[0]
        opened.seek(-1, 1)
        opened.write(bytes([byte ^ 0x10]))
