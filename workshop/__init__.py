"""Everything that knows the Workshop language: the reader, its vocabulary and the stand-in for Wright."""
