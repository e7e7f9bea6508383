"""Why a model predicts what it does: reasons for a row, the columns' importance, and their effects."""
