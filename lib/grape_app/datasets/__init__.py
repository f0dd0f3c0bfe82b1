"""Imported recordings: keeping, labelling, scoring, learning from and exporting them."""
