"""The version, apart from the package root so that low layers can import it."""

__version__ = "0.2.0"
