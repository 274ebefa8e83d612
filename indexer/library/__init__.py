"""The library folder: LMDB records, and the FAISS segments derived from them."""
