"""What links tell a model about the labels: a smooth model to compare with, the judgement, and the worth."""
