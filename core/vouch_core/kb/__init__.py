"""The vouch knowledge base: records, the review gate and what follows from them."""
