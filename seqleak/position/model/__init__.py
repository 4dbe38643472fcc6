"""The position model: its design matrix, its folds and its fit."""
