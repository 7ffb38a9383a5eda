from .fees import fee

__all__ = ["fee"]
