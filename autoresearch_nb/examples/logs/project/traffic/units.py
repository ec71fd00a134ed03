"""Sizes for people to read."""


def readable_size(size):
    if size < 1000:
        text = f"{size} B"
    else:
        kilobytes = size / 1000
        text = f"{kilobytes:.1f} kB"
    return text
