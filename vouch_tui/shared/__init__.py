"""What Review, Knowledge and Recall all show or do with a knowledge base."""
