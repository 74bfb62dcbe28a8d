"""The shapes that Moot's processes exchange. They import nothing but msgspec and each other."""
