"""Reads the text of a map or a weapon table."""

from crepe import PathLike, asset_path, check

MAX_BYTES = 10_000_000


def read_text_file(path: PathLike) -> str:
    """Raise ValueError if the file exceeds MAX_BYTES or is not UTF-8."""
    file_path = asset_path(path)
    check.whole(f"the size of {file_path}", file_path.stat().st_size, 0, MAX_BYTES)
    try:
        text = file_path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:  # UTF-16 can decode as UTF-8, with null characters
        raise ValueError(f"{file_path} is in another encoding than UTF-8; save it as UTF-8")
    return text
