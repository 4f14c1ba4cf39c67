"""Result files: reading, comparing, ranking and reporting them."""
