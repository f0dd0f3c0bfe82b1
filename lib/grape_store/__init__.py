"""Records in SQL, and blobs in a folder."""
