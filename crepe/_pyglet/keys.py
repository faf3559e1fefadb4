"""Maps pyglet's key symbols and PC scan codes to crepe's key names."""

from pyglet.window import key

from crepe.input.controls import KEYS

MODIFIER_NAMES = "shift", "ctrl", "alt"
KEY_NAMES = {
    **{ord(name): name for name in KEYS if len(name) == 1},
    **{getattr(key, name.upper()): name for name in KEYS if hasattr(key, name.upper())},
    **{getattr(key, side + name.upper()): name for name in MODIFIER_NAMES for side in "LR"},
    **{getattr(key, f"NUM_{digit}"): str(digit) for digit in range(10)},
    key.LOPTION: "alt",
    key.ROPTION: "alt",
    key.NUM_ENTER: "enter",
    key.NUM_ADD: "=",
    key.NUM_SUBTRACT: "-",
}
_US_SYMBOLS = {
    scan_code: symbol
    for first_scan_code, row in (
        (0x02, b"1234567890-="),
        (0x10, b"qwertyuiop[]"),
        (0x1E, b"asdfghjkl;'`"),
        (0x2B, b"\\zxcvbnm,./"),
    )
    for scan_code, symbol in enumerate(row, first_scan_code)
}


def resolve_symbol(scan_code: int, layout_symbol: int) -> int:
    """Return the symbol for a key, given the one that the layout assigns to it without Shift.

    The digit row, and a key whose `layout_symbol` has no name in crepe, such as a Cyrillic
    letter, use the symbol at `scan_code` on a US keyboard.
    """
    us_symbol = _US_SYMBOLS.get(scan_code, layout_symbol)
    is_digit = ord("0") <= us_symbol <= ord("9")
    return us_symbol if is_digit or layout_symbol not in KEY_NAMES else layout_symbol
