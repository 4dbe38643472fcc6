"""Looking for a task's items in the corpora that a model was trained on."""
