"""Turn what runs and logs show about the product into issue drafts for its owners."""
