"""The one error that a comparison of methods may pass over."""


class UnsuitableError(ValueError):
    """This method cannot take these documents, though another may."""
