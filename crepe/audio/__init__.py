"""Sound decoding, audio sources, the software mixer, and output to the playback device."""
