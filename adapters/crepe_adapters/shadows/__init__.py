"""Drop shadows that show elevation in a top-down scene."""
