"""Your own documents: the text classifier and its file, evaluation, labels, the explorer, the form.

Nothing outside this folder needs it.
"""
