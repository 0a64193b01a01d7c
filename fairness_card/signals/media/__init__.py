"""Reading pictures, speech and clips. Each media library is imported only where a file is decoded."""
